"""Small maps and sites, drawn in metres."""

import json
from pathlib import Path
from xml.sax.saxutils import quoteattr

import numpy as np
import shapely

from uav_secure.sites.geodesy import to_geodetic
from uav_secure.sites.site import Building, Origin, Site

CORNER = Origin(latitude_deg=60.17, longitude_deg=24.94)


def degrees(x, y):
    """Latitude and longitude."""
    return tuple(float(value) for value in to_geodetic(CORNER, float(x), float(y)))


def box(west, south, east, north):
    return [(west, south), (east, south), (east, north), (west, north)]


class Osm:
    def __init__(self):
        self.nodes, self.ways, self.relations = [], [], []

    @staticmethod
    def _tags(tags):
        return "".join(f"<tag k={quoteattr(k)} v={quoteattr(str(v))}/>" for k, v in tags.items())

    def node(self, point, **tags):
        latitude, longitude = degrees(*point)
        at = f'id="{len(self.nodes) + 1}" lat="{latitude:.7f}" lon="{longitude:.7f}"'
        self.nodes.append(f"<node {at}>{self._tags(tags)}</node>")
        return len(self.nodes)

    def way(self, points, closed=True, **tags):
        nodes = [self.node(point) for point in points]
        members = "".join(f'<nd ref="{node}"/>' for node in nodes + nodes[:closed])
        self.ways.append(f'<way id="{len(self.ways) + 1}">{members}{self._tags(tags)}</way>')
        return len(self.ways)

    def multipolygon(self, ways, **tags):
        members = "".join(f'<member type="way" ref="{way}" role=""/>' for way in ways)
        tags = self._tags({"type": "multipolygon", **tags})
        self.relations.append(
            f'<relation id="{len(self.relations) + 1}">{members}{tags}</relation>'
        )

    def save(self, path):
        body = "\n".join([*self.nodes, *self.ways, *self.relations])
        Path(path).write_text(f'<?xml version="1.0"?>\n<osm version="0.6">\n{body}\n</osm>\n')
        return Path(path)


def town():
    """200 m: four blocks round a crossroads. One has a courtyard, and one is too tall to fly over."""
    osm = Osm()
    osm.way(box(20, 20, 88, 88), building="yes", height="18 m")
    osm.way(box(112, 20, 180, 88), building="yes", **{"building:levels": 4})
    osm.multipolygon(
        [osm.way(box(20, 112, 88, 180)), osm.way(box(40, 132, 68, 160))], building="yes", height=21
    )
    osm.way(box(112, 112, 140, 140), building="yes", height=150, name="Mast")
    osm.way(box(150, 150, 180, 180), building="yes")
    osm.way([(0, 100), (200, 100)], closed=False, highway="primary")
    osm.way([(100, 0), (100, 200)], closed=False, highway="residential")
    osm.way(box(150, 112, 190, 140), natural="wood")
    return osm


def geojson_file(path, *features):
    """From pairs of a shape in metres and its properties."""

    def feature(shape, properties):
        placed = shapely.transform(shape, lambda xy: np.array([degrees(*p)[::-1] for p in xy]))
        return {"type": "Feature", "geometry": placed.__geo_interface__, "properties": properties}

    collection = {"type": "FeatureCollection", "features": [feature(*each) for each in features]}
    Path(path).write_text(json.dumps(collection))
    return Path(path)


def plan_file(path, keep_out=(), keep_in=(), circles=(), rally=()):
    polygons = [
        {"inclusion": inside, "polygon": [degrees(*point) for point in ring], "version": 1}
        for inside, rings in ((False, keep_out), (True, keep_in))
        for ring in rings
    ]
    discs = [
        {"inclusion": False, "circle": {"center": degrees(x, y), "radius": r}}
        for x, y, r in circles
    ]
    plan = {
        "fileType": "Plan",
        "geoFence": {"polygons": polygons, "circles": discs, "version": 2},
        "rallyPoints": {"points": [[*degrees(*point), 30] for point in rally], "version": 2},
    }
    Path(path).write_text(json.dumps(plan))
    return Path(path)


def site_of(*buildings, size_m=200, **keys):
    """From (west, south, east, north, height)."""
    built = [Building(footprint=box(*each[:4]), height_m=each[4]) for each in buildings]
    return Site(name="test", size_m=(size_m, size_m), buildings=built, **keys)


def random_site(seed):
    """Turned and overlapping blocks, thin walls and sharp wedges, with trees and a fence."""
    rng, buildings = np.random.default_rng(seed), []
    for _ in range(25):
        corners = box(0, 0, *rng.uniform((0.3, 5), 35))[: rng.choice([3, 4])]
        shape = shapely.affinity.rotate(shapely.Polygon(corners), rng.uniform(0, 360))
        ring = shapely.get_coordinates(shape)[:-1] + rng.uniform(10, 160, 2)
        buildings.append(Building(footprint=ring.tolist(), height_m=rng.uniform(4, 60)))
    trees = rng.uniform((5, 5, 5), (195, 195, 25), (15, 3)).tolist()
    fences = {"keep_out": [box(150, 20, 180, 50)]}
    return Site(
        name=f"random{seed}", size_m=(200, 200), buildings=buildings, trees=trees, fences=fences
    )


def saved(site, folder):
    Path(folder).mkdir(exist_ok=True)
    (Path(folder) / "site.json").write_text(site.model_dump_json())
    return str(Path(folder).resolve())
