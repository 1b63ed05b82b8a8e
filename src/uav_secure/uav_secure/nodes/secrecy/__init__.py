"""The secrecy mission's part of the node graph."""

from uav_secure.nodes.graph import PLACED, Flight, NodeSpec, Topic, ours


def graph(flight: Flight) -> tuple[list[NodeSpec], list[Topic]]:
    """If the user's own node reports the Eves, a node of ours still plays the true ones."""
    nodes, topics = flight.steered_graph(
        "secrecy.agent:SecrecyAgent", "secrecy.channel:SecrecyChannel"
    )
    sources = [NodeSpec("eves", "secrecy.eves:EveGenerator", role="source")]
    if "eves" in flight.options.external:
        sources.append(NodeSpec("true_eves", "secrecy.eves:EveGenerator"))
    return [*sources, *nodes], [
        Topic("/eves", ours("Eves"), "eves"),
        Topic(PLACED, ours("FaultStates"), sources[-1].name),
        Topic("/truth/eves", ours("Eves"), sources[-1].name),
        Topic("/channel/secrecy", ours("Secrecy"), "channel"),
        *topics,
        *flight.measured_topics(flight.names),
    ]
