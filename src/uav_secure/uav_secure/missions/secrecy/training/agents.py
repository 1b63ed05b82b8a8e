"""Alice and Jammer as agents of an environment, who see what the shipped policy sees."""

from collections.abc import Sequence

from uav_secure.core.arrays import Floats, Ints
from uav_secure.missions.controls import Controls
from uav_secure.missions.secrecy.policies import learned, observation
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.missions.secrecy.simulator import Commands, Outcome, View
from uav_secure.missions.secrecy.training.rewards import reward_of


def is_plain_pair(scenario: SecrecyScenario) -> bool:
    """Whether it is Alice and one jammer against reported Eves, with no end or mean power."""
    return scenario.jammer.count == 1 and not (scenario.hidden_eves or scenario.alice.is_committed)


class Agents(Controls):
    """Each UAV chooses a move and a power level, and earns the mean of their two rewards."""

    version = observation.VERSION

    def __init__(self, scenario: SecrecyScenario) -> None:
        self._scenario, self._options = scenario, learned.Options(scenario)
        contract = learned.contract(scenario)
        self.networks, self.settings = contract.networks, contract.settings

    def observe(self, view: View) -> list[Floats]:
        features, self._frames = observation.observe(self._scenario, view)
        return list(features)

    def commands(self, view: View, choices: Sequence[Ints]) -> Commands:
        return self._options.commands(list(choices), self._frames)

    def rewards(self, before: View, commands: Commands, outcome: Outcome) -> list[Floats]:
        reward = reward_of(self._scenario)
        return list(reward(self._scenario, before, commands, outcome).mean(axis=-1))
