"""Builds .workspace/ for ./run, using only the standard library of the system's Python.

A step leaves a stamp of its inputs when it ends, so an interrupted set-up goes on at the step that
was cut short, and a change repeats only the steps that it touches.
"""

from __future__ import annotations

import fcntl
import hashlib
import json
import os
import platform
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
WORKSPACE = ROOT / ".workspace"
ENV = WORKSPACE / "env"
LOG = WORKSPACE / "setup.log"
ACTIVATE_CONDA = WORKSPACE / "conda.sh"
PIP_PINS = sorted(HERE.glob("pip*.txt"))
RATTLER = "py-rattler==0.30.0"
WHEEL_BUILDER_PREFIX = "/opt/python/cp311-cp311"
BASE_PATH = "/usr/bin:/bin"
ROS_VARIABLES = f"""
export AMENT_PREFIX_PATH={shlex.quote(str(ENV))} CMAKE_PREFIX_PATH={shlex.quote(str(ENV))}
export ROS_DISTRO=jazzy ROS_VERSION=2 ROS_PYTHON_VERSION=3
"""


def call(*command: object) -> None:
    """Runs a command into the log, with a dot every few seconds to show that it is alive."""
    with LOG.open("a") as log:
        child = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log, cwd=ROOT)
        while True:
            try:
                child.wait(timeout=3)
                break
            except subprocess.TimeoutExpired:
                print(".", end="", flush=True)
    if child.returncode:
        tail = "\n".join(LOG.read_text(errors="replace").splitlines()[-25:])
        sys.exit(
            f"\n{tail}\n\nSet-up failed; the whole log is {LOG}. Run again to go on from here."
        )


def activated(command: str) -> list[str]:
    # A bare PATH keeps CMake from finding another ROS beside one of its entries.
    source = f"export PATH={BASE_PATH}; . {shlex.quote(str(ACTIVATE_CONDA))}"
    return ["bash", "-c", f"{source}\nexport PATH=$PATH:{BASE_PATH}{ROS_VARIABLES}{command}"]


def install_conda() -> None:
    boot = WORKSPACE / "boot"
    call(sys.executable, "-m", "venv", "--clear", boot)
    call(boot / "bin/python", "-m", "pip", "install", RATTLER)
    # Downloads stay cached, so starting clean is cheap and leaves no half-linked package.
    shutil.rmtree(ENV, ignore_errors=True)
    call(boot / "bin/python", HERE / "install_conda.py", HERE / "conda.txt", ENV, ACTIVATE_CONDA)


def install_wheels() -> None:
    call(ENV / "bin/python", "-m", "pip", "install", *(f"-r{pins}" for pins in PIP_PINS))
    for exported in (ENV / "share").glob("*/cmake/*.cmake"):
        content = exported.read_bytes()
        if WHEEL_BUILDER_PREFIX.encode() in content:
            exported.write_bytes(content.replace(WHEEL_BUILDER_PREFIX.encode(), bytes(ENV)))


def colcon_build(package: str) -> None:
    shutil.rmtree(WORKSPACE / "build" / package, ignore_errors=True)
    call(
        *activated(
            "colcon --log-base .workspace/log build --base-paths src --merge-install"
            " --symlink-install --build-base .workspace/build --install-base .workspace/install"
            f" --packages-select {package}"
        )
    )


def build_messages() -> None:
    shutil.rmtree(WORKSPACE / "install", ignore_errors=True)
    colcon_build("uav_secure_msgs")


def build_package() -> None:
    colcon_build("uav_secure")


def contents(files: list[Path]) -> str:
    return "".join(file.name + file.read_text() for file in files if file.is_file())


def write_activation() -> None:
    """Freezes what the activation scripts export, as sourcing them takes most of a second."""
    dump = "python -c 'import json, os; print(json.dumps(dict(os.environ)))'"
    output = subprocess.check_output(
        activated(f". .workspace/install/local_setup.bash >/dev/null; {dump}"),
        cwd=ROOT,
        env={"HOME": os.environ.get("HOME", "/")},
    )
    variables = json.loads(output.splitlines()[-1])
    ours = [entry for entry in variables.pop("PATH").split(":") if entry.startswith(str(WORKSPACE))]
    lines = [f'export PATH={shlex.quote(":".join(ours))}:"$PATH"']
    for name, value in sorted(variables.items()):
        if name not in ("HOME", "PWD", "OLDPWD", "SHLVL", "_", "LC_CTYPE"):
            lines.append(f"export {name}={shlex.quote(value)}")
    (WORKSPACE / "activate.sh").write_text("\n".join(lines) + "\n")


def compile_loops() -> None:
    """Runs each shipped scenario briefly, so that no first command has to wait for the compiler."""
    runs = [f"simulate {file.stem}" for file in sorted(ROOT.glob("config/scenarios/*.yaml"))]
    runs += ["fly dual_uav", "fly wildfire --set max_fires=1"]
    script = f". {shlex.quote(str(WORKSPACE / 'activate.sh'))}"
    with tempfile.TemporaryDirectory() as folder:
        for index, run in enumerate(runs):
            # A run that fails is left for the user's own command, or for `doctor`, to explain.
            script += (
                f"\nuav-secure {run} --set slots=2 --out {shlex.quote(folder)}/{index} || true"
            )
        call("bash", "-c", script)


def prepare(fingerprint: str) -> None:
    messages = sorted((ROOT / "src/uav_secure_msgs").rglob("*"))
    conda, ros = [HERE / "conda.txt"], [HERE / "conda.txt", HERE / "pip.txt"]
    steps = [
        ("Gazebo, PyTorch and compilers (1.3 GB)", install_conda, contents(conda)),
        ("ROS 2 Jazzy and Python packages", install_wheels, contents(conda + PIP_PINS)),
        ("Building uav_secure_msgs", build_messages, contents(ros + messages)),
        ("Building uav_secure", build_package, fingerprint),
        ("Activation script", write_activation, fingerprint),
        ("Compiling the simulator and the guard", compile_loops, fingerprint),
    ]
    for index, (title, step, text) in enumerate(steps):
        stamp = WORKSPACE / f"{step.__name__}.done"
        inputs = hashlib.sha256(bytes(ROOT) + text.encode()).hexdigest()
        if stamp.exists() and stamp.read_text() == inputs:
            continue
        (WORKSPACE / "ready").unlink(missing_ok=True)
        # More wheels spoil nothing that was built. Any other step starts from an empty folder.
        for _, spoilt, _ in steps[index : index + 1 if step is install_wheels else None]:
            (WORKSPACE / f"{spoilt.__name__}.done").unlink(missing_ok=True)
        print(f"[{index + 1}/{len(steps)}] {title} ", end="", flush=True)
        began = time.monotonic()
        step()
        print(f" {time.monotonic() - began:.0f} s", flush=True)
        stamp.write_text(inputs)
    (WORKSPACE / "ready").write_text(fingerprint)


def main() -> None:
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        sys.exit("./run needs x86-64 Linux. Elsewhere, `pip install .` gives all but flight.")
    WORKSPACE.mkdir(exist_ok=True)
    (WORKSPACE / "COLCON_IGNORE").touch()
    with (WORKSPACE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            prepare(sys.argv[1])
        except KeyboardInterrupt:
            print("\nSet-up interrupted. Run again to go on from here.")
            sys.exit(130)


if __name__ == "__main__":
    main()
