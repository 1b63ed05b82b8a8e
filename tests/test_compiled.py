import shutil
import subprocess
import sys
from pathlib import Path

import uav_secure

LOOP = "from uav_secure.core.arrays import compiled\n{}\n@compiled\ndef {}():\n    return {}\n"


def test_a_loop_is_compiled_again_when_one_that_it_calls_changes(tmp_path):
    package = tmp_path / "uav_secure"
    (package / "core").mkdir(parents=True)
    (package / "__init__.py").touch()
    for name in ("arrays.py", "compiling.py"):
        shutil.copy(Path(uav_secure.__file__).with_name("core") / name, package / "core")
    (package / "outer.py").write_text(LOOP.format("from uav_secure.inner import a", "b", "a()"))
    answers = []
    for value in (1, 22, 22):
        (package / "inner.py").write_text(LOOP.format("", "a", value))
        program = "from uav_secure.outer import b; print(b(), len(b.stats.cache_hits))"
        answers.append(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert answers == [["1", "0"], ["22", "0"], ["22", "1"]]
