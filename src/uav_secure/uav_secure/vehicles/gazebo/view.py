"""What Gazebo's window shows: a camera that keeps the action in view, and a pin on all that is small."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from uav_secure.core.arrays import Floats
from uav_secure.core.templates import render
from uav_secure.flight.vehicle import Vehicle
from uav_secure.scenario.base import TICK_S
from uav_secure.sites.ground import LEVEL, Surface, heights_at
from uav_secure.sites.props import Prop

# The camera looks north and steeply down, so that the picture reads as a map and few walls hide people.
PITCH_RAD, FIELD_DEG = 0.9, 60
FORWARD = np.array([0.0, math.cos(PITCH_RAD), -math.sin(PITCH_RAD)])
UP = np.array([0.0, math.sin(PITCH_RAD), math.cos(PITCH_RAD)])
# The tangents of the half angles within which things are kept, across and upwards.
ACROSS, UPWARDS = 0.52, 0.3
# The window's camera trails an unseen model of this name, by this far.
LEAD, LEAD_M = "view", 20.0
SMOOTHING_S = 2.0
# The camera comes no nearer than this many radii of a pin's head, or pins would fill the picture.
NEAREST_PINS = 55


class View:
    """Places `models`, which are the lead, the pins and then the props themselves."""

    def __init__(
        self, vehicles: Sequence[Vehicle], props: Sequence[Prop], ground: Surface = LEVEL
    ) -> None:
        self._ground, pads = ground, np.array([vehicle.pad for vehicle in vehicles])
        pads = np.column_stack([pads, heights_at(ground, pads)])
        shown = np.array([prop.position or (math.nan,) * 3 for prop in props]).reshape(-1, 3)
        places = np.vstack([pads, shown, *(vehicle.start for vehicle in vehicles)])
        across_m = (np.nanmax(places, axis=0) - np.nanmin(places, axis=0)).max()
        self.pin_m = max(across_m, *(8 * prop.radius_m for prop in props), 40.0) / 80
        """The radius of a pin's head, which suits the ground that the mission covers."""
        self._people = [prop.kind == "person" for prop in props]
        pinned: list[Vehicle | Prop] = [*vehicles, *(p for p in props if p.kind == "person")]
        self.pins = {f"{thing.name}_pin": thing.colour for thing in pinned}
        self.models = [LEAD, *self.pins, *(prop.name for prop in props)]
        self._reach_m = np.array([0.0] * len(vehicles) + [prop.radius_m for prop in props])
        self._reach_m += 5 * self.pin_m
        self._nudge_m = 0.002
        self.eye = self._eye_for(np.concatenate([pads, shown]))

    @property
    def lead(self) -> Floats:
        return self.eye + LEAD_M * FORWARD

    def _eye_for(self, things: Floats) -> Floats:
        """The nearest place from which all of them are seen. Hidden ones are NaN."""
        seen = ~np.isnan(things[:, 0])
        axes, reach_m = np.array([(1.0, 0.0, 0.0), UP, FORWARD]), self._reach_m[seen, None]
        local = things[seen] @ axes.T
        centre = ((local - reach_m).min(axis=0) + (local + reach_m).max(axis=0)) / 2
        needed_m = (np.abs(local - centre)[:, :2] + reach_m) / (ACROSS, UPWARDS)
        back_m = np.maximum(needed_m.max(axis=1), NEAREST_PINS * self.pin_m)
        centre[2] = (local[:, 2] - back_m).min()
        eye = centre @ axes
        eye[2] = max(eye[2], heights_at(self._ground, eye) + LEAD_M)
        return eye

    def placed(self, vehicles: Floats, props: Floats) -> Floats:
        """(models, 3) for this tick, from (vehicles, 3) and (props, 3) in `map`."""
        shown = np.full((len(self._people), 3), math.nan)
        shown[: len(props)] = props[: len(shown)]
        wanted = self._eye_for(np.concatenate([vehicles, shown]))
        self.eye += (wanted - self.eye) * TICK_S / SMOOTHING_S
        # Gazebo sends only changes, and a window that misses one would never draw what stands still.
        self._nudge_m = -self._nudge_m
        shown += self._nudge_m
        return np.vstack([self.lead, vehicles + self._nudge_m, shown[self._people], shown])

    def write_config(self, folder: Path) -> Path:
        """The window's layout. It has no pause button, as a paused world would end the flight."""
        file = folder / "gui.config"
        text = render(
            "vehicles/gazebo/gui.config.jinja",
            pose=[*self.eye, 0, PITCH_RAD, math.pi / 2],
            field_deg=FIELD_DEG,
            near_m=self.pin_m / 4,
            lead=LEAD,
            offset_m=-LEAD_M * FORWARD,
        )
        file.write_text(text, "utf-8")
        return file
