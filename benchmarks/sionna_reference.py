"""Traces a site with NVIDIA Sionna RT, in an environment of its own: `python sionna_reference.py JOB OUT`.

JOB holds `triangles` and either a `transmitter` with `size_m`, or the `ends` of links.
"""

import sys
import tempfile
import time
from pathlib import Path

import mitsuba as mi
import numpy as np

mi.set_variant("llvm_ad_mono_polarized")

import sionna.rt as rt  # noqa: E402

FREQUENCY_HZ, RAYS, DEPTH, CELL_M, HEIGHT_M = 5e9, 10**7, 4, 2.0, 1.5


def scene_of(triangles: np.ndarray, folder: Path) -> rt.Scene:
    ground = np.array([[(-1, -1), (1, -1), (1, 1)], [(-1, -1), (1, 1), (-1, 1)]]) * 5000.0
    triangles = np.concatenate([triangles, np.pad(ground, ((0, 0), (0, 0), (0, 1)))])
    # Sionna finds wedges where faces share vertices.
    vertices, faces = np.unique(triangles.reshape(-1, 3), axis=0, return_inverse=True)
    lines = [f"v {x} {y} {z}" for x, y, z in vertices]
    lines += [f"f {a} {b} {c}" for a, b, c in faces.reshape(-1, 3) + 1]
    (folder / "site.obj").write_text("\n".join(lines) + "\n")
    (folder / "scene.xml").write_text(
        '<scene version="2.1.0"><bsdf type="itu-radio-material" id="wall">'
        '<string name="type" value="concrete"/><float name="thickness" value="0.3"/></bsdf>'
        '<shape type="obj" id="site"><string name="filename" value="site.obj"/>'
        '<boolean name="face_normals" value="true"/><ref id="wall" name="bsdf"/></shape></scene>'
    )
    scene = rt.load_scene(str(folder / "scene.xml"))
    scene.frequency = FREQUENCY_HZ
    scene.tx_array = rt.PlanarArray(num_rows=1, num_cols=1, pattern="iso", polarization="V")
    scene.rx_array = scene.tx_array
    return scene


def gain_map(scene: rt.Scene, size_m: list[float], rays: int) -> np.ndarray:
    traced = rt.RadioMapSolver()(
        scene,
        center=mi.Point3f(size_m[0] / 2, size_m[1] / 2, HEIGHT_M),
        orientation=mi.Point3f(0, 0, 0),
        size=mi.Point2f(*size_m),
        cell_size=mi.Point2f(CELL_M, CELL_M),
        samples_per_tx=rays,
        max_depth=DEPTH,
        refraction=False,
        diffraction=True,
    )
    return traced.path_gain.numpy()[0]


def in_sight(scene: rt.Scene, ends: np.ndarray) -> np.ndarray:
    one, step = ends[:, 0], ends[:, 1] - ends[:, 0]
    length = np.linalg.norm(step, axis=1)
    ray = mi.Ray3f(mi.Point3f(*one.T.copy()), mi.Vector3f(*(step.T / length).copy()))
    ray.maxt = mi.Float(length)
    return ~scene.mi_scene.ray_test(ray).numpy()


def main(job_file: str, out_file: str) -> None:
    job = np.load(job_file)
    with tempfile.TemporaryDirectory() as folder:
        scene = scene_of(job["triangles"], Path(folder))
    if "ends" in job:
        ends = job["ends"]
        in_sight(scene, ends[:100])  # Compiles the kernels, which is not timed.
        work = lambda: in_sight(scene, ends)  # noqa: E731
    else:
        scene.add(rt.Transmitter("uav", job["transmitter"].tolist()))
        gain_map(scene, job["size_m"].tolist(), 1000)
        work = lambda: gain_map(scene, job["size_m"].tolist(), RAYS)  # noqa: E731
    wall, cpu = time.perf_counter(), time.process_time()
    result = work()
    seconds = time.perf_counter() - wall, time.process_time() - cpu
    np.savez_compressed(out_file, result=result, seconds=seconds, version=rt.__version__)


if __name__ == "__main__":
    main(*sys.argv[1:])
