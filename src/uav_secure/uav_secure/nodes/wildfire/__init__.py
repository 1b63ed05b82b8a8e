"""The wildfire mission's part of the node graph."""

from uav_secure.nodes.graph import DUTIES, PLACED, SORTIES, Flight, NodeSpec, Topic, ours


def graph(flight: Flight) -> tuple[list[NodeSpec], list[Topic]]:
    ues, watch = list(flight.scenario.senders), getattr(flight.scenario, "watch", None)
    planners = [NodeSpec("bs", "wildfire.base_station:BaseStationAgent", "bs", "agent")]
    if watch:
        planners = [NodeSpec("dispatcher", "wildfire.watch:WatchDispatcher")]
        planners += [
            NodeSpec(name, "wildfire.watch:BsAgent", name, "agent") for name in watch.bs_names
        ]
    nodes = [
        NodeSpec("fires", "wildfire.fires:FireGenerator", role="source"),
        NodeSpec("channel", "wildfire.channel:StreamingChannel"),
        *planners,
        *(NodeSpec(name, "wildfire.ue:UeAgent", name, "agent") for name in ues),
    ]
    topics = [
        Topic("/fires", ours("Fires"), "fires"),
        Topic(PLACED, ours("FaultStates"), "fires"),
        Topic("/airspace", ours("Airspace"), "channel"),
        Topic("/channel/qoe", ours("Qoe"), "channel"),
        Topic("/bs/assignments", ours("Assignments"), planners[0].name),
        *(Topic(f"/{name}/tx_power", ours("TxPower"), name) for name in ues),
        *(Topic(f"/{name}/video_setpoint", ours("VideoSetpoint"), name) for name in ues),
        *flight.measured_topics(ues),
    ]
    if watch:
        topics += [
            Topic(DUTIES, ours("Duties"), "dispatcher"),
            Topic(SORTIES, ours("Sorties"), "dispatcher"),
        ]
    return nodes, topics
