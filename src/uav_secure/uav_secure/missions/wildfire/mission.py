"""The declaration of the wildfire mission."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from uav_secure.core.arrays import Floats
from uav_secure.missions.measuring import Table
from uav_secure.missions.reproduction import Paper
from uav_secure.missions.spec import Chart, Coverage, Learning, Mission
from uav_secure.missions.wildfire import baselines, starter
from uav_secure.missions.wildfire.link import channel_caveats
from uav_secure.missions.wildfire.measures import MEASURES
from uav_secure.missions.wildfire.paper.agents import ALGORITHMS, Cells, Coordinates
from uav_secure.missions.wildfire.policies import hills_learned, learned
from uav_secure.missions.wildfire.policies.conditions import conditions
from uav_secure.missions.wildfire.policies.hills import HillGreedy, HillPlanner
from uav_secure.missions.wildfire.policies.planner import Planner
from uav_secure.missions.wildfire.scenario import WildfireScenario
from uav_secure.missions.wildfire.simulator import WildfireScene
from uav_secure.missions.wildfire.training import hills, task
from uav_secure.missions.wildfire.training.agents import Agents
from uav_secure.missions.wildfire.training.steering import ContinuousAgents
from uav_secure.missions.wildfire.views import perimeters
from uav_secure.missions.wildfire.views.display import WildfireDisplay
from uav_secure.missions.wildfire.watch.staffing import staffing
from uav_secure.sites.features import Feature


def _by_ground(flat: Callable[..., Any], hilly: Callable[..., Any]) -> Callable[..., Any]:
    """Calls one or the other, by whether the site of the scenario that it is given has terrain."""
    return lambda scenario, *more: (hilly if scenario.place.terrain else flat)(scenario, *more)


def _paper() -> Paper:
    from uav_secure.missions.wildfire.paper import claims, experiments, figures

    told = experiments.PAPER, experiments.NOTES, experiments.SCENARIO
    return Paper(*told, experiments.plan, claims.claims, figures.figures)


def _features(scenario: WildfireScenario, table: Table) -> Iterable[Feature]:
    from uav_secure.missions.wildfire.views.features import features

    return features(scenario, table)


def _coverage() -> Coverage:
    from uav_secure.missions.wildfire.views import coverage

    return coverage


def _charts(
    scenario: WildfireScenario, table: Table, scores: Mapping[str, Floats]
) -> Iterable[Chart]:
    from uav_secure.missions.wildfire.views.charts import charts

    return charts(scenario, table, scores)


MISSION = Mission(
    name="wildfire",
    title="Wildfire streaming",
    metric="qoe",
    unit="",
    scenario=WildfireScenario,
    scene=WildfireScene,
    baselines={
        "fixed": baselines.Fixed,
        "fractional": baselines.Fractional,
        "greedy": _by_ground(baselines.Greedy, HillGreedy),
    },
    learning=Learning(
        _by_ground(learned.contract, hills_learned.contract),
        _by_ground(learned.Learned, hills_learned.HillLearned),
        _by_ground(task.WildfireTask, hills.HillTask),
        _by_ground(task.hyperparameters, hills.hyperparameters),
        lambda scenario: hills.EVALUATION_EPISODES if scenario.place.terrain else 100,
        conditions,
    ),
    agents={
        "agents": Agents,
        "agents_3d": Agents,
        "agents_continuous": ContinuousAgents,
        "paper": Coordinates,
        "table": Cells,
    },
    paper_algorithms=ALGORITHMS,
    planner=_by_ground(Planner, HillPlanner),
    measures=MEASURES,
    charts=_charts,
    features=_features,
    exports=perimeters.exports,
    caveats=lambda scenario: [
        perimeters.CAVEAT if scenario.spreading else "Fires do not spread.",
        *channel_caveats(scenario),
    ],
    display=WildfireDisplay,
    starters={"wildfire.yaml": starter.scenario_text},
    coverage=_coverage,
    paper=_paper,
    staffing=staffing,
    nodes="uav_secure.nodes.wildfire",
)
