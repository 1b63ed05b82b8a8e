"""The Eves under faults: those who turn up unlisted, and what is reported of them all."""

from dataclasses import replace

import numpy as np

from uav_secure.arrays import Floats
from uav_secure.faults.schedule import DrawnFault, Schedule
from uav_secure.missions.secrecy.scenario import SecrecyScenario
from uav_secure.missions.secrecy.world.layout import Eves, outdoors, scattered

ERROR_MEMORY_S = 20.0


class Sightings:
    def __init__(self, scenario: SecrecyScenario, schedule: Schedule, bob: Floats) -> None:
        self._scenario, self._schedule, self._bob = scenario, schedule, bob
        self._spots: dict[str, Floats] = {}

    def _spot(self, drawn: DrawnFault) -> Floats:
        if drawn.name not in self._spots:
            eve, scenario = drawn.effect, self._scenario
            spot = np.tile(eve.at or (0.0, 0.0), (len(self._bob), 1))
            if not eve.at:
                range_m, turns = drawn.between("range", eve.range_m), drawn.uniform("bearing", 1)
                extent_m = np.array(scenario.extent_m)
                spot = scattered(self._bob[:, :2], range_m[:, None], turns, extent_m)[:, 0]
                if scenario.channel_model == "site":
                    spot = outdoors(scenario, spot)
            self._spots[drawn.name] = np.pad(spot, ((0, 0), (0, 1)), constant_values=eve.height_m)
        return self._spots[drawn.name]

    def truth(self, listed: Eves, time_s: float) -> Eves:
        """Each Eve of a fault follows the listed ones, and is present while it acts."""
        added = list(self._schedule.of_kind("eve"))
        if not added:
            return listed
        spots = np.stack([self._spot(drawn) for drawn in added], axis=1)
        gains_db = np.tile([drawn.effect.antenna_gain_db for drawn in added], (len(spots), 1))
        present = np.stack([drawn.acts(time_s) for drawn in added], axis=1)
        return Eves(
            np.concatenate([listed.positions, spots], axis=1),
            np.concatenate([listed.velocities, 0 * spots], axis=1),
            np.concatenate([listed.gain_db, gains_db], axis=1),
            np.concatenate([listed.present, present], axis=1),
        )

    def reported(self, truth: Eves, time_s: float) -> Eves:
        """With no trace of an Eve who is not detected."""
        count, detected = (
            truth.present.shape[1],
            [d.effect.detected for d in self._schedule.of_kind("eve")],
        )
        known = np.flatnonzero([True] * (count - len(detected)) + detected)
        parts = truth.positions, truth.velocities, truth.gain_db, truth.present
        eves = Eves(*(part.take(known, axis=1) for part in parts))
        for drawn in self._schedule.of_kind("eve_error"):
            positions, sizes_m = eves.positions.copy(), drawn.effect.error_m * drawn.acts(time_s)
            noise = drawn.wander(time_s, ERROR_MEMORY_S, len(known), 2)
            positions[..., :2] += sizes_m[:, None, None] * noise
            positions[..., :2] = np.clip(positions[..., :2], 0, self._scenario.extent_m)
            eves = replace(eves, positions=positions)
        return eves
