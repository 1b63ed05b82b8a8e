"""How many aircraft and batteries a long mission needs, found by rehearsing it with more and fewer."""

import numpy as np

from uav_secure.core.errors import BadInput
from uav_secure.flight.reasons import Reason
from uav_secure.missions import changed, mission_of
from uav_secure.missions.sorties import Staffing
from uav_secure.rehearsal.blame import Rerun
from uav_secure.rehearsal.episodes import BATTERIES, left_key, unrelieved_key
from uav_secure.rehearsal.findings import Results
from uav_secure.rehearsal.verdict import Need, Needs
from uav_secure.scenario.base import Scenario

SAMPLE = 40
# Aircraft are enough if every post is handed over in this share of the episodes.
ENOUGH = 0.95
Counts = tuple[int, ...]


class _Trials:
    """The first episodes, with no limit on batteries, for each count of aircraft that is asked about."""

    def __init__(
        self, scenario: Scenario, staffing: Staffing, results: Results, rerun: Rerun
    ) -> None:
        self._scenario, self._staffing, self._rerun = scenario, staffing, rerun
        self.episodes = results["episode"][:SAMPLE]
        self._done: dict[Counts, Results | None] = {}
        given = tuple(pool.given for pool in staffing.pools)
        # A limit that no episode reached changed nothing.
        if staffing.relieved and results[BATTERIES].max() < (staffing.batteries or np.inf):
            self._done[given] = results

    def variant(self, counts: Counts) -> Scenario | None:
        """None if it is refused, as when a fault names an aircraft that is then missing."""
        keys = {pool.key: n for pool, n in zip(self._staffing.pools, counts, strict=True)}
        try:
            scenario = changed(self._scenario, keys | {self._staffing.batteries_key: None})
            mission_of(scenario).vehicles(scenario)
        except BadInput:
            return None
        return scenario

    def of(self, counts: Counts) -> Results | None:
        if counts not in self._done:
            scenario, stage = self.variant(counts), f"needs-{'-'.join(map(str, counts))}"
            (results,) = self._rerun(stage, [(scenario, self.episodes)]) if scenario else [""]
            self._done[counts] = None if isinstance(results, str) else results
        return self._done[counts]


def _least(trials: _Trials, staffing: Staffing) -> list[int | None]:
    """Each pool's count goes down from the scenario's while it is enough, or up until it is.

    The pools do not depend on each other, so one trial takes a step in each.
    """
    pools = staffing.pools
    counts = [min(max(pool.given, pool.posts), pool.most) for pool in pools]
    enough: list[int | None] = [None] * len(pools)
    too_few, open_ = [pool.posts - 1 for pool in pools], set(range(len(pools)))
    while open_ and (results := trials.of(tuple(counts))):
        for index in sorted(open_):
            pool, tried = pools[index], counts[index]
            if (results[unrelieved_key(pool)] == 0).mean() >= ENOUGH:
                enough[index] = tried
            else:
                too_few[index] = tried
            counts[index] = tried - 1 if enough[index] else tried + 1
            new = too_few[index] < counts[index] < (enough[index] or pool.most + 1)
            if not (new and trials.variant(tuple(counts))):
                counts[index] = enough[index] or tried
                open_.remove(index)
    return enough


def needs_of(scenario: Scenario, results: Results, rerun: Rerun) -> Needs | None:
    """None for a mission that has no relief, or that its first batteries see through."""
    declared = mission_of(scenario).staffing
    if not declared:
        return None
    staffing = declared(scenario)
    if not (staffing.relieved or (results[left_key(Reason.BATTERY_LOW)] > 0).mean() > 1 - ENOUGH):
        return None
    trials = _Trials(scenario, staffing, results, rerun)
    counts, batteries = _least(trials, staffing), None
    found = tuple(count for count in counts if count)
    if len(found) == len(counts) and (flown := trials.of(found)):
        batteries = max(int(flown[BATTERIES].max()), sum(found))
    return Needs(
        aircraft=[
            Need(what=pool.noun, key=pool.key, needed=count, given=pool.given)
            for pool, count in zip(staffing.pools, counts, strict=True)
        ],
        batteries=Need(
            what="batteries", key=staffing.batteries_key, needed=batteries, given=staffing.batteries
        ),
        relieved=staffing.relieved,
    )
