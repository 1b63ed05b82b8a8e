"""A real Ray cluster of two nodes, in a network namespace that has only loopback."""

import json
import shutil
import subprocess
import sys

import pytest
from support import needs

ISOLATED = [
    "unshare",
    "--net",
    "--map-root-user",
    "sh",
    "-c",
    'ip link set lo up && exec "$@"',
    "-",
]
DRIVER = """
import json, pathlib, subprocess, time
from ray.cluster_utils import Cluster as RayCluster
from uav_secure import api
from uav_secure.jobs import Cluster, Job, run_jobs

def meet(folder):
    # Neither ends until both have begun, so they are on different nodes.
    import ray
    node = ray.get_runtime_context().get_node_id()
    (folder / node).touch()
    while len(list(folder.iterdir())) < 2:
        time.sleep(0.1)
    return {"node": node}

node = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 80_000_000}
cluster = RayCluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
address = cluster.address
try:
    cluster.add_node(**node)
    here = pathlib.Path.cwd()
    (here / "met").mkdir()
    jobs = [Job(name, meet, (here / "met",)) for name in "ab"] + [Job("bad", int, ("x",), 0.5)]
    met = run_jobs(jobs, here / "jobs", Cluster(ray=address))
    command = ["uav-secure", "sweep", "wildfire", "--policy", "greedy", "--set", "slots=10"]
    command += ["--seeds", "2", "--vary", "channel.access=co_channel,sic"]
    subprocess.run([*command, "--ray", address, "--out", "on_ray"], check=True)
    subprocess.run([*command, "--workers", "1", "--out", "alone"], check=True)
finally:
    cluster.shutdown()
silent = subprocess.run([*command, "--ray", address, "--out", "no"], capture_output=True)
report = {"nodes": [str(v["node"]) for v in met.values()], "failures": met.failures}
report |= {"status": silent.returncode, "message": silent.stderr.decode()}
(here / "report.json").write_text(json.dumps(report))
"""


@needs("ray")
def test_a_sweep_on_two_ray_nodes_gives_what_one_core_gives(tmp_path, programs):
    if not shutil.which("unshare") or subprocess.run([*ISOLATED, "true"]).returncode:
        pytest.skip("no network namespace can be made here")
    # Ray keeps a token in the home folder.
    settings = {"HOME": str(tmp_path), "RAY_USAGE_STATS_ENABLED": "0"}
    driver = programs.start(*ISOLATED, sys.executable, "-c", DRIVER, **settings)
    assert driver.wait(400) == 0, driver.output()
    report = json.loads((tmp_path / "report.json").read_text())
    assert len(set(report["nodes"])) == 2 and list(report["failures"]) == ["bad"]
    on_ray, alone = (
        sorted(tmp_path.glob(f"{out}/trials/*/slots.csv")) for out in ("on_ray", "alone")
    )
    assert len(on_ray) == 4
    assert [path.read_text() for path in on_ray] == [path.read_text() for path in alone]
    assert report["status"] == 2 and "nothing answers" in report["message"]
    assert not (tmp_path / "no").exists()
