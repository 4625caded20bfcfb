"""The environment in which a program runs on rocjitsu, AMD's emulator of a GPU and its kernel driver."""

import json
import subprocess
import sys
from pathlib import Path

from topology import target_version

LIBRARY = "lib/librocjitsu.so"
CONFIGURATIONS = "share/rocjitsu/configs"


class NoEmulator(Exception):
    pass


def emulated_version(configuration: Path) -> int | None:
    """None unless it describes one emulated GPU. Others are of several, or translate code for a real one."""
    try:
        settings = json.loads(configuration.read_text())
        gpu = settings["vm"]["gpu"]
        is_plain = gpu.get("num_gpus", 1) == 1 and "dbt_guest" not in settings
        return int(gpu["device"]["gfx_target_version"]) if is_plain else None
    except (AttributeError, KeyError, TypeError, ValueError):
        return None


def configuration_for(root: Path, gpu: str) -> Path:
    files = sorted((root / CONFIGURATIONS).glob("*.json"))
    fitting = [file for file in files if emulated_version(file) == target_version(gpu)]
    if not fitting:
        others = ", ".join(file.stem for file in files) or "none"
        raise NoEmulator(f"The emulator has no configuration for {gpu}. {root / CONFIGURATIONS} has: {others}.")
    # Where a GPU has two, this one is for whole programs.
    return max(fitting, key=lambda file: file.stem.endswith("_kmd"))


def require_loadable(library: Path) -> None:
    """The loader only warns of a library that it cannot preload, and the program would then take a real GPU."""
    probe = "import sys; sys.exit(sys.argv[1] not in open('/proc/self/maps').read())"
    command = [sys.executable, "-I", "-c", probe, str(library.resolve())]
    done = subprocess.run(command, env={"LD_PRELOAD": str(library)}, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise NoEmulator(f"The emulator {library} does not load: {done.stderr.strip()}")


def emulator_environment(root: Path, gpu: str, work: Path) -> dict[str, str]:
    """`work` is an empty directory that outlasts the program."""
    root = root.absolute()
    if not (root / LIBRARY).is_file():
        raise NoEmulator(f"There is no emulator in {root}: it has no {LIBRARY}.")
    (work / "config_path").write_text(f"{configuration_for(root, gpu)}\n")
    require_loadable(root / LIBRARY)
    return {
        "WITHOUT_GPU": "emulated",
        "LD_PRELOAD": str(root / LIBRARY),
        "ROCJITSU_RUNTIME_DIR": str(work),
        "ROCJITSU_INVOCATION_DIR": str(work),
    }
