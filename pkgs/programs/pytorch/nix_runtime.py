"""Added by rocm-scope: gives this package what it expects of the system. The package imports it first."""

import ctypes
import itertools
import json
import os
import shlex
import subprocess
from collections.abc import Iterator
from pathlib import Path

HIPRTC_OPTIONS = "HIPRTC_COMPILE_OPTIONS_APPEND"
OVERRIDE = "HSA_OVERRIDE_GFX_VERSION"


def node_names() -> Iterator[str]:
    """The kernel driver's nodes as the runtime numbers them: CPUs, and the GPUs that this process may open."""
    for node in itertools.count():
        try:
            with open(f"/sys/class/kfd/kfd/topology/nodes/{node}/properties") as file:
                properties = {name: int(value) for name, value in map(str.split, file)}
        except FileNotFoundError:
            return
        except PermissionError:
            continue
        if version := properties.get("gfx_target_version"):
            try:
                os.close(os.open(f"/dev/dri/renderD{properties['drm_render_minor']}", os.O_RDWR))
            except OSError:
                continue
            yield f"gfx{version // 10000}{version // 100 % 100:x}{version % 100:x}"
        else:
            yield "cpu"


def present_as_relatives(relatives: dict[str, str]) -> None:
    """Each node by itself: the variable without a number would also change GPUs of another instruction set."""
    for node, name in enumerate(node_names()):
        if relative := relatives.get(name):
            version = f"{relative[3:-2]}.{int(relative[-2], 16)}.{int(relative[-1], 16)}"
            os.environ.setdefault(f"{OVERRIDE}_{node}", version)


def hide_other_gpus(command: str) -> None:
    # Without such a GPU the command says so, and torch goes on: it has uses on the CPU.
    if own_gpus := subprocess.run(shlex.split(command), stdout=subprocess.PIPE, text=True).stdout.strip():
        os.environ["ROCR_VISIBLE_DEVICES"] = own_gpus


def apply_settings() -> None:
    settings = json.loads(Path(__file__).with_suffix(".json").read_text())
    for library in settings["libraries"]:
        ctypes.CDLL(library)
    for name, value in settings.get("defaults", {}).items():
        os.environ.setdefault(name, value)
    for directory in settings.get("path", []):
        if directory not in os.get_exec_path():
            os.environ["PATH"] = os.pathsep.join([*os.get_exec_path(), directory])
    # Ours come first, so that the user's win.
    if (ours := settings.get("hiprtc_options", "")) not in (theirs := os.environ.get(HIPRTC_OPTIONS, "")):
        os.environ[HIPRTC_OPTIONS] = f"{ours} {theirs}".strip()
    if __package__ == "torch":
        hide_other_gpus(settings["own_gpus"])
        if settings["relatives"] and OVERRIDE not in os.environ:
            present_as_relatives(settings["relatives"])


apply_settings()
