"""The wildfire mission's part of the node graph."""

from uav_secure.nodes.graph import PLACED, Flight, NodeSpec, Topic, ours


def graph(flight: Flight) -> tuple[list[NodeSpec], list[Topic]]:
    bs, *ues = flight.names
    nodes = [
        NodeSpec("fires", "wildfire.fires:FireGenerator", role="source"),
        NodeSpec("channel", "wildfire.channel:StreamingChannel"),
        NodeSpec(bs, "wildfire.base_station:BaseStationAgent", bs, "agent"),
        *(NodeSpec(name, "wildfire.ue:UeAgent", name, "agent") for name in ues),
    ]
    topics = [
        Topic("/fires", ours("Fires"), "fires"),
        Topic(PLACED, ours("FaultStates"), "fires"),
        Topic("/airspace", ours("Airspace"), "channel"),
        Topic("/channel/qoe", ours("Qoe"), "channel"),
        Topic("/bs/assignments", ours("Assignments"), bs),
        *(Topic(f"/{name}/tx_power", ours("TxPower"), name) for name in ues),
        *(Topic(f"/{name}/video_setpoint", ours("VideoSetpoint"), name) for name in ues),
        *flight.measured_topics(ues),
    ]
    return nodes, topics
