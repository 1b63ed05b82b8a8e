"""Airframes with four, six and eight rotors."""

import numpy as np
import pytest
from support import cli, needs_gazebo, needs_ros, summary_of

from uav_secure.core.errors import BadInput
from uav_secure.flight.energy import Rotors, watts
from uav_secure.missions import load_scenario
from uav_secure.scenario.airframe import Airframe
from uav_secure.vehicles.px4.parameters import for_bridge
from uav_secure.vehicles.rotors import layout_of

# PX4's generic X airframes, motor by motor: the sides that it is on, and which way it spins.
PX4_MOTORS = {
    4: "++a --a +-c -+c",
    6: "0+c 0-a +-c -+a ++a --c",
    8: "++c --c ++a -+a +-a --a +-c -+c",
}


@pytest.mark.parametrize("rotors", PX4_MOTORS)
def test_px4_is_told_of_motors_in_its_own_order(rotors):
    told = for_bridge(Airframe(rotors=rotors), 0.01)
    motors = [
        "".join("0+-"[int(np.sign(told[f"CA_ROTOR{n}_{axis}"]))] for axis in ("PX", "PY"))
        + ("a" if told[f"CA_ROTOR{n}_KM"] > 0 else "c")
        for n in range(told["CA_ROTOR_COUNT"])
    ]
    assert motors == PX4_MOTORS[rotors].split()


@pytest.mark.parametrize("rotors", PX4_MOTORS)
def test_the_rotors_clear_each_other_and_fill_the_body_that_margins_allow_for(rotors):
    airframe = Airframe(rotors=rotors)
    places = layout_of(airframe)[:, :2]
    gaps_m = np.linalg.norm(places[:, None] - places, axis=2)[np.triu_indices(rotors, 1)]
    assert gaps_m.min() == pytest.approx(0.44)
    assert np.abs(places).max() + 0.2 == pytest.approx(airframe.half_width_m)


def test_hovering_takes_the_same_power_for_the_same_area_of_discs():
    four, eight = Airframe(), Airframe(rotors=8, rotor_radius_m=0.2 / 2**0.5)
    assert watts(Rotors.of(eight), 0.0, 0.0) == pytest.approx(watts(Rotors.of(four), 0.0, 0.0))


def test_other_counts_are_refused():
    with pytest.raises(BadInput, match=r"airframe.rotors.*4, 6 or 8"):
        load_scenario("dual_uav", ["airframe.rotors=5"])


@needs_ros
@needs_gazebo
@pytest.mark.parametrize("px4", ["real"], indirect=True)
@pytest.mark.parametrize("rotors", [6, 8])
def test_px4_flies_them_through_the_bridge(px4, rotors):
    settings = f"--set=airframe.rotors={rotors}", "--set=slots=8"
    flown = cli("fly", "dual_uav", "--vehicles=px4", *settings, "--out=run")
    assert flown.returncode == 0, flown.stderr
    assert all(energy["landed"] for energy in summary_of("run")["energy"].values())
