"""What can be checked of docker/ with no engine."""

import math

import yaml
from support import ROOT

from uav_secure.missions import load_scenario, mission_of
from uav_secure.sites.geodesy import to_local
from uav_secure.vehicles.px4.parameters import FAILSAFES

STOCK = {"PX4_PARAM_COM_DISARM_LAND": 2, "PX4_PARAM_COM_OF_LOSS_T": 1, "PX4_PARAM_GF_ACTION": 2}


def test_each_container_stands_on_its_pad_at_its_port_and_would_pass_the_checks():
    services = yaml.safe_load((ROOT / "docker/compose.yaml").read_text())["services"]
    scenario = load_scenario(ROOT / "docker/field.yaml")
    for vehicle in mission_of(scenario).vehicles(scenario):
        environment, port = (
            services[vehicle.name]["environment"],
            14540 + int(services[vehicle.name]["command"][-1]),
        )
        home = (float(environment[f"PX4_HOME_{axis}"]) for axis in ("LAT", "LON"))
        assert math.dist(to_local(scenario.geodetic_origin, *home), vehicle.pad) < 0.1
        assert (
            f"--autopilot={vehicle.name}=udpin://127.0.0.1:{port}" in services["mission"]["command"]
        )
        for need in FAILSAFES:
            assert need.holds(float((STOCK | environment)[f"PX4_PARAM_{need.name}"]))
    assert not any("ports" in service for service in services.values())
