import pytest
from support import Operator, Programs

from uav_secure.nodes.network import private_domain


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
