"""The secrecy mission as the rest of the product sees it."""

from collections.abc import Iterator, Mapping
from typing import ClassVar

from uav_secure.arrays import Floats
from uav_secure.draws import Draws
from uav_secure.flight.vehicle import Vehicle
from uav_secure.learning.hyperparameters import Hyperparameters
from uav_secure.learning.network import Chooser
from uav_secure.learning.policy_file import Contract
from uav_secure.learning.task import Task
from uav_secure.missions.base import Chart, Mission, Policy, Table
from uav_secure.missions.secrecy import baselines, learned, site_learned, training
from uav_secure.missions.secrecy.layout import Layout, draw_layout
from uav_secure.missions.secrecy.scenario import UAVS, SecrecyScenario
from uav_secure.missions.secrecy.simulator import SecrecySimulator
from uav_secure.missions.secrecy.stations import stations_of
from uav_secure.sites.props import Prop

COLOURS = {"alice": "#1f6fd0", "jammer": "#f08c00", "bob": "#1a9850", "eve": "#d7263d"}


def flown_layout(scenario: SecrecyScenario) -> Layout:
    return draw_layout(scenario, Draws.of(scenario.seed, scenario.episode))


class Secrecy(Mission[SecrecyScenario]):
    title = "Dual-UAV secrecy"
    metric = "secrecy"
    unit = "bit/s/Hz"
    evaluation_episodes = 32
    baselines: ClassVar = {
        "loud": baselines.Loud,
        "silent": baselines.Silent,
        "greedy": baselines.greedy,
    }

    def simulator(self, scenario: SecrecyScenario, draws: Draws) -> SecrecySimulator:
        return SecrecySimulator(scenario, draw_layout(scenario, draws))

    def vehicles(self, scenario: SecrecyScenario) -> list[Vehicle]:
        stations = stations_of(scenario, flown_layout(scenario))
        return stations.vehicles(UAVS, [COLOURS[name] for name in UAVS])

    def props(self, scenario: SecrecyScenario) -> list[Prop]:
        layout = flown_layout(scenario)
        eves = layout.eves_at(0.0).positions[layout.present].tolist()
        return [
            Prop("bob", "person", COLOURS["bob"], tuple(layout.bob[0].tolist())),
            *(Prop(f"eve{i}", "person", COLOURS["eve"], tuple(at)) for i, at in enumerate(eves)),
        ]

    def contract(self, scenario: SecrecyScenario) -> Contract:
        return (site_learned if scenario.observes_site else learned).contract(scenario)

    def learned(self, scenario: SecrecyScenario, choose: Chooser) -> Policy:
        if scenario.observes_site:
            return site_learned.SiteLearned(scenario, choose)
        return learned.Learned(scenario, choose)

    def task(self, scenario: SecrecyScenario) -> Task:
        if scenario.observes_site:
            return site_learned.SiteTask(scenario)
        return training.SecrecyTask(scenario)

    def hyperparameters(self, scenario: SecrecyScenario) -> Mapping[str, Hyperparameters]:
        return (site_learned if scenario.observes_site else training).hyperparameters(scenario)

    def charts(
        self, scenario: SecrecyScenario, table: Table, baselines: Mapping[str, Floats]
    ) -> Iterator[Chart]:
        from uav_secure.missions.secrecy.charts import charts

        return charts(scenario, table, baselines, COLOURS)

    def caveats(self, scenario: SecrecyScenario) -> list[str]:
        if scenario.channel_model == "site":
            buildings = scenario.place.buildings
            guessed = sum(building.guessed for building in buildings)
            return [
                "The channel follows this map's buildings and trees, on flat ground and with every "
                "wall of concrete. Signals that pass through a building are not counted."
                + (f" {guessed} of {len(buildings)} heights are guesses." if guessed else "")
            ]
        if scenario.channel_model != "statistical":
            return []
        return [
            "The channel is an average over imaginary cities and ignores the buildings on this map. "
            "It suits comparing algorithms and cannot tell whether a real street is safe."
        ]


MISSION = Secrecy()
