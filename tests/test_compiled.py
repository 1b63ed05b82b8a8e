import shutil
import subprocess
import sys
from pathlib import Path

import uav_secure

LOOP = "from uav_secure.core.arrays import compiled\n{}\n@compiled\ndef {}():\n    return {}\n"
TYPED_LOOP = """from typing import NamedTuple
from uav_secure.core.arrays import compiled
class {}(NamedTuple):
    value: int
@compiled
def first(given):
    return given.value
"""


def package_in(folder):
    package = folder / "uav_secure"
    (package / "core").mkdir(parents=True)
    (package / "__init__.py").touch()
    for name in ("arrays.py", "compiling.py"):
        shutil.copy(Path(uav_secure.__file__).with_name("core") / name, package / "core")
    return package


def test_a_loop_is_compiled_again_when_one_that_it_calls_changes(tmp_path):
    package = package_in(tmp_path)
    (package / "outer.py").write_text(LOOP.format("from uav_secure.inner import a", "b", "a()"))
    answers = []
    for value in (1, 22, 22):
        (package / "inner.py").write_text(LOOP.format("", "a", value))
        program = "from uav_secure.outer import b; print(b(), len(b.stats.cache_hits))"
        answers.append(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert answers == [["1", "0"], ["22", "0"], ["22", "1"]]


def test_a_kept_loop_is_dropped_when_the_class_of_its_argument_is_renamed(tmp_path):
    package = package_in(tmp_path)
    for name in ("Old", "Newer"):  # At one length, Python itself might reuse its stale bytecode.
        (package / "loop.py").write_text(TYPED_LOOP.format(name))
        program = f"from uav_secure.loop import {name}, first; print(first({name}(7)))"
        assert subprocess.check_output([sys.executable, "-c", program], text=True) == "7\n"
