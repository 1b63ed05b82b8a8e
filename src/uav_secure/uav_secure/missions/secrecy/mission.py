"""The declaration of the secrecy mission."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial

from uav_secure.core.arrays import Floats
from uav_secure.missions.commitments import Commitment
from uav_secure.missions.measuring import Table
from uav_secure.missions.reproduction import Paper
from uav_secure.missions.secrecy import baselines, ceiling, starter
from uav_secure.missions.secrecy.keys import END_WITHIN_M
from uav_secure.missions.secrecy.link import fitted_caveats
from uav_secure.missions.secrecy.measures import MEASURES
from uav_secure.missions.secrecy.paper.agents import ALGORITHMS, Cells, Coordinates
from uav_secure.missions.secrecy.policies import whole_flight
from uav_secure.missions.secrecy.policies.placement import Placement
from uav_secure.missions.secrecy.policies.planner import planner
from uav_secure.missions.secrecy.policies.shadow import out_of_shadow
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.missions.secrecy.simulator import SecrecyScene
from uav_secure.missions.secrecy.training import steering, task
from uav_secure.missions.secrecy.views.display import SecrecyDisplay
from uav_secure.missions.spec import Chart, Coverage, Mission, Policy
from uav_secure.sites.features import Feature


def _paper() -> Paper:
    from uav_secure.missions.secrecy.paper import claims, experiments, figures

    told = experiments.PAPER, experiments.NOTES, experiments.SCENARIO
    return Paper(*told, experiments.plan, claims.claims, figures.figures)


def _features(scenario: SecrecyScenario, table: Table) -> Iterable[Feature]:
    from uav_secure.missions.secrecy.views.features import features

    return features(scenario, table)


def _charts(
    scenario: SecrecyScenario, table: Table, scores: Mapping[str, Floats]
) -> Iterable[Chart]:
    from uav_secure.missions.secrecy.views.charts import charts

    return charts(scenario, table, scores)


def _coverage() -> Coverage:
    from uav_secure.missions.secrecy.views import coverage

    return coverage


def _commitments(scenario: SecrecyScenario) -> dict[str, Commitment]:
    alice, required = scenario.alice, scenario.requirements.end_m
    within_m = (required.at_most if required else None) or END_WITHIN_M
    hers = Commitment(alice.end, alice.speed_mps, alice.mean_dbm, within_m)
    return {"alice": hers} if alice.is_committed else {}


def _caveats(scenario: SecrecyScenario) -> list[str]:
    if scenario.channel.measured:
        return fitted_caveats(scenario)
    if scenario.channel_model == "site":
        buildings = scenario.place.buildings
        guessed = sum(building.guessed for building in buildings)
        return [
            "The channel follows this map's buildings and trees, with every "
            "wall of concrete. Signals that pass through a building are not counted."
            + (f" {guessed} of {len(buildings)} heights are guesses." if guessed else "")
        ]
    if scenario.channel_model != "statistical":
        return []
    return [
        "The channel is an average over imaginary cities and ignores the buildings on this map. "
        "It suits comparing algorithms and cannot tell whether a real street is safe."
    ]


BASELINES: dict[str, Callable[[SecrecyScenario], Policy]] = {
    "loud": baselines.Loud,
    "silent": baselines.Silent,
    "greedy": baselines.Greedy,
    "placement": Placement,
}
MISSION = Mission(
    name="secrecy",
    title="Dual-UAV secrecy",
    metric="secrecy",
    unit="bit/s/Hz",
    scenario=SecrecyScenario,
    scene=SecrecyScene,
    baselines={
        name: out_of_shadow(partial(whole_flight.paced, make=make))
        for name, make in BASELINES.items()
    },
    learning=task.LEARNING,
    agents={
        "agents": steering.discrete,
        "agents_3d": steering.discrete_3d,
        "agents_continuous": steering.ContinuousTeam,
        "paper": Coordinates,
        "table": Cells,
    },
    paper_algorithms=ALGORITHMS,
    commitments=_commitments,
    planner=out_of_shadow(partial(whole_flight.planner, stepwise=planner)),
    ceiling=ceiling,
    measures=MEASURES,
    charts=_charts,
    features=_features,
    caveats=_caveats,
    display=SecrecyDisplay,
    starters={"scenario.yaml": starter.scenario_text},
    coverage=_coverage,
    paper=_paper,
    nodes="uav_secure.nodes.secrecy",
)
