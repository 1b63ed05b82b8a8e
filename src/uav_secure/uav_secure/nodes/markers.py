"""What RViz draws: the site once, then vehicles and props a few times a wall-clock second."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely
from geometry_msgs.msg import Point, TransformStamped
from visualization_msgs.msg import Marker

from uav_secure.missions import mission_of
from uav_secure.nodes.base import FlightNode, Host
from uav_secure.nodes.graph import Flight, NodeSpec
from uav_secure.nodes.inbox import LATEST
from uav_secure.nodes.wire import FRAME, set_xyz
from uav_secure.sites.ground import footings_m, ground_of, heights_at, on_ground
from uav_secure.sites.meshes import edges_of, plan_of
from uav_secure.sites.site import Site

RATE_HZ = 5.0


def _marker(
    name: str, kind: int, colour: str, scale: Sequence[float], alpha: float = 1.0
) -> Marker:
    marker = Marker(ns=name, type=kind)
    marker.header.frame_id = FRAME
    set_xyz(marker.scale, *map(float, scale))
    marker.color.r, marker.color.g, marker.color.b = (
        byte / 255 for byte in bytes.fromhex(colour[1:])
    )
    marker.color.a = alpha
    return marker


def _lines(name: str, colour: str, width_m: float, segments: Any) -> Marker:
    marker = _marker(name, Marker.LINE_LIST, colour, (width_m, 0, 0))
    marker.points = [
        Point(x=x, y=y, z=z) for x, y, z in np.reshape(segments, (-1, 3)).astype(float).tolist()
    ]
    return marker


def _draped(site: Site, lines: Sequence[Any]) -> Any:
    """(segments, 2, 3) along lines of (points, 2), on the ground."""
    shapes = np.array([shapely.LineString(line) for line in lines], object)
    if site.terrain:
        shapes = shapely.segmentize(shapes, site.terrain.cell_m)
    points, line = shapely.get_coordinates(shapes, return_index=True)
    points = on_ground(site, np.pad(points, ((0, 0), (0, 1))))
    return np.stack([points[:-1], points[1:]], axis=1)[line[:-1] == line[1:]]


class Markers(FlightNode):
    def __init__(self, host: Host, flight: Flight, spec: NodeSpec) -> None:
        super().__init__(host, flight, spec)
        self._out, self._site = self.outlet("/markers"), self.outlet("/markers/site")
        self._site.message.markers = self._site_markers()
        self._site.send(0)
        # Drawn larger than life, or they would vanish on a map of the whole site.
        size = max(self.scenario.extent_m) / 125
        self._vehicles = [
            _marker(vehicle.name, Marker.SPHERE, vehicle.colour, (size, size, size / 3))
            for vehicle in flight.vehicles
        ]
        self._props = mission_of(self.scenario).props(self.scenario)
        self._prop_markers = [
            _marker(
                prop.name,
                Marker.CYLINDER,
                prop.colour,
                [2 * prop.radius_m or size / 2] * 2 + [size],
                0.8,
            )
            for prop in self._props
        ]
        self._out.message.markers = [*self._vehicles, *self._prop_markers]
        self._truth, self._scenery = self.inbox("/truth/traffic"), self.inbox("/scenery")
        self._tf = self.outlet("/tf") if "/tf" in flight.topics else None
        self._poses = [self.inbox(f"/{name}/odom") for name in flight.names if self._tf]
        self.at_tunable_rate(RATE_HZ, self._draw)

    def _site_markers(self) -> list[Marker]:
        site, (width, depth) = self.scenario.place, self.scenario.extent_m
        fence = _draped(site, [[(0, 0), (width, 0), (width, depth), (0, depth), (0, 0)]])
        streets = _draped(site, [street.points for street in site.streets])
        walls = [
            line
            for building, (low_m, high_m) in zip(site.buildings, footings_m(site), strict=True)
            for a, b in edges_of(plan_of(building)).tolist()
            for line in (
                [(*a, high_m + building.height_m), (*b, high_m + building.height_m)],
                [(*a, low_m), (*a, high_m + building.height_m)],
            )
        ]
        markers = [
            _lines("fence", "#d7263d", 1.0, fence),
            _lines("streets", "#55595f", 2.0, streets),
            _lines("buildings", "#b9b6ae", 0.3, walls),
        ]
        if site.terrain:
            from uav_secure.sites import relief_map

            lines = relief_map.contours(site.terrain, site.origin.altitude_m if site.origin else 0)
            segments = _draped(site, lines)
            markers.append(_lines("contours", relief_map.CONTOUR_COLOUR, width / 1500, segments))
        return markers

    def _draw(self) -> None:
        truth, scenery = self._truth.at(LATEST), self._scenery.at(LATEST)
        if not (truth and scenery):
            return
        self.now_ns = self._truth.newest_ns
        for marker, at in zip(
            self._vehicles, np.reshape(truth.positions_m, (-1, 3)).tolist(), strict=True
        ):
            set_xyz(marker.pose.position, *at)
        shown = np.reshape(scenery.positions_m, (-1, 3)).tolist()
        for marker, prop, (x, y, z) in zip(self._prop_markers, self._props, shown, strict=False):
            marker.action = Marker.DELETE if math.isnan(x) else Marker.ADD
            if marker.action == Marker.ADD:
                if prop.kind != "person":
                    ground_m = float(heights_at(ground_of(self.scenario.place), np.array([x, y])))
                    marker.scale.z, z = z - ground_m, ground_m
                set_xyz(marker.pose.position, x, y, z + marker.scale.z / 2)
        self._out.send(self.now_ns)
        if self._tf:
            poses = filter(None, (inbox.at(LATEST) for inbox in self._poses))
            self._tf.message.transforms = list(map(_transform, poses))
            self._tf.send(self.now_ns)


def _transform(odometry: Any) -> TransformStamped:
    stamped, pose = TransformStamped(header=odometry.header), odometry.pose.pose
    stamped.child_frame_id, stamped.transform.rotation = odometry.child_frame_id, pose.orientation
    set_xyz(stamped.transform.translation, pose.position.x, pose.position.y, pose.position.z)
    return stamped
