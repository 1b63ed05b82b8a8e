import os
import signal

import pytest
from support import Operator, Programs

from uav_secure.core.processes import collect_seldom
from uav_secure.nodes.network import private_domain

# A shell's background job ignores Ctrl-C, and the programs that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
# Tests run side by side, and idle BLAS threads would spin on each other's cores.
for threads in ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(threads, "1")
collect_seldom()


def pytest_collection_modifyitems(items):
    """Tests that start programs are the long ones. They go first, so that all end together."""
    items.sort(key=lambda item: "programs" not in item.fixturenames)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def programs(tmp_path):
    """Starts programs, and fails the test if any process of theirs outlives it."""
    started = Programs(tmp_path)
    yield started
    assert not started.kill_survivors()


@pytest.fixture
def domain():
    """A ROS domain that no other test or flight is on."""
    with private_domain() as number:
        yield number


@pytest.fixture
def operator(domain):
    """Calls the services of the flight that is on `domain`."""
    caller = Operator(domain)
    yield caller
    caller.close()


@pytest.fixture(params=["peer", "real"])
def px4(request, tmp_path, monkeypatch):
    """Points PX4_BIN at the MAVLink peer, and then at real PX4."""
    pytest.importorskip("mavsdk")
    from px4_desk import install_peer

    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    if request.param == "peer":
        monkeypatch.setenv("PX4_BIN", str(install_peer(tmp_path / "peer")))
    elif not os.environ.get("PX4_BIN"):
        pytest.skip("PX4_BIN is not set, so there is no real PX4 to fly")
    return request.param


@pytest.fixture
def desk(px4, tmp_path):
    """Starts autopilots that the product will find running."""
    from px4_desk import DeskAutopilot

    started = []

    def start(*arguments, **options):
        started.append(DeskAutopilot(tmp_path / f"desk-{len(started)}", *arguments, **options))
        return started[-1]

    yield start
    for autopilot in started:
        autopilot.close()


@pytest.fixture
def browse():
    """Opens a console's links in Chromium."""
    from console_support import browser_pages

    yield from browser_pages()
