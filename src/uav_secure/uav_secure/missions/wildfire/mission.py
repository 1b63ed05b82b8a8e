"""The wildfire mission as the rest of the product sees it."""

from collections.abc import Iterator, Mapping
from typing import ClassVar

from uav_secure.arrays import Floats
from uav_secure.draws import Draws
from uav_secure.flight.vehicle import Vehicle
from uav_secure.learning.hyperparameters import Hyperparameters
from uav_secure.learning.network import Chooser
from uav_secure.learning.policy_file import Contract
from uav_secure.missions.base import Chart, Mission, Policy, Table
from uav_secure.missions.wildfire import baselines, learned, training
from uav_secure.missions.wildfire.dispatch import Dispatcher
from uav_secure.missions.wildfire.fires import FireSource
from uav_secure.missions.wildfire.scenario import WildfireScenario
from uav_secure.missions.wildfire.simulator import WildfireSimulator, stations_of
from uav_secure.sites.props import Prop

COLOURS = {"bs": "#1f6fd0", "ue": "#7b3fb8", "fire": "#e8590c"}


def flown_draws(scenario: WildfireScenario) -> Draws:
    return Draws.of(scenario.seed, scenario.episode)


def flown_dispatcher(scenario: WildfireScenario) -> Dispatcher:
    return Dispatcher(scenario, next(FireSource(scenario, flown_draws(scenario))))


class Wildfire(Mission[WildfireScenario]):
    title = "Wildfire streaming"
    metric = "qoe"
    unit = ""
    evaluation_episodes = 100
    baselines: ClassVar = {
        "fixed": baselines.Fixed,
        "fractional": baselines.Fractional,
        "greedy": baselines.Greedy,
    }

    def simulator(self, scenario: WildfireScenario, draws: Draws) -> WildfireSimulator:
        return WildfireSimulator(scenario, draws)

    def vehicles(self, scenario: WildfireScenario) -> list[Vehicle]:
        names, fires = scenario.vehicle_names, next(FireSource(scenario, flown_draws(scenario)))
        return stations_of(scenario, fires).vehicles(names, [COLOURS[name[:2]] for name in names])

    def props(self, scenario: WildfireScenario) -> list[Prop]:
        radius_m = scenario.fire_radius_m
        return [
            Prop(f"fire{i}", "fire", COLOURS["fire"], radius_m=radius_m)
            for i in range(scenario.max_fires)
        ]

    def contract(self, scenario: WildfireScenario) -> Contract:
        return learned.contract(scenario)

    def learned(self, scenario: WildfireScenario, choose: Chooser) -> Policy:
        return learned.Learned(scenario, choose)

    def task(self, scenario: WildfireScenario) -> training.WildfireTask:
        return training.WildfireTask(scenario)

    def hyperparameters(self, scenario: WildfireScenario) -> Mapping[str, Hyperparameters]:
        return training.hyperparameters(scenario)

    def charts(
        self, scenario: WildfireScenario, table: Table, baselines: Mapping[str, Floats]
    ) -> Iterator[Chart]:
        from uav_secure.missions.wildfire.charts import charts

        return charts(scenario, table, baselines, COLOURS)

    def caveats(self, scenario: WildfireScenario) -> list[str]:
        return [
            "Fires do not spread, the ground is flat, and neither smoke nor trees weaken a link."
        ]


MISSION = Wildfire()
