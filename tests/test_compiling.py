"""Compiling is announced, and nothing else is."""

import numba
import pytest
from numba.core import event

from uav_secure.core import compiling
from uav_secure.flight.braking import reach_m


@pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing is compiled")
def test_only_the_compiling_of_our_own_loops_is_announced(monkeypatch, caplog):
    monkeypatch.setattr(compiling, "FIRST_S", 1e-9)
    monkeypatch.setattr(compiling, "EVERY_S", 1e-9)
    uncached = numba.njit(reach_m.py_func)
    with event.install_listener("numba:run_pass", compiling.Notices()):
        numba.njit(lambda x: x + 1)(1.0)
        assert not caplog.messages
        uncached(1.0, 1.0, 1.0, 1.0)
        assert compiling.NOTICE in caplog.messages
        assert caplog.messages[-1].startswith("Compiling: ")
        caplog.clear()
        uncached(2.0, 1.0, 1.0, 1.0)
        assert not caplog.messages
