"""The secrecy mission's part of the node graph."""

from uav_secure.nodes.graph import PLACED, NodeSpec, Topic, ours


def graph(vehicles: list[str]) -> tuple[list[NodeSpec], list[Topic]]:
    nodes = [
        NodeSpec("eves", "secrecy.eves:EveGenerator", role="source"),
        NodeSpec("channel", "secrecy.channel:SecrecyChannel"),
        *(NodeSpec(name, "secrecy.agent:SecrecyAgent", name, "agent") for name in vehicles),
    ]
    topics = [
        Topic("/eves", ours("Eves"), "eves"),
        Topic(PLACED, ours("FaultStates"), "eves"),
        Topic("/truth/eves", ours("Eves"), "eves"),
        Topic("/channel/secrecy", ours("Secrecy"), "channel"),
        *(Topic(f"/{name}/tx_power", ours("TxPower"), name) for name in vehicles),
    ]
    return nodes, topics
