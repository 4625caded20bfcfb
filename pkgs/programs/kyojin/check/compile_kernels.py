"""Compiles a kernel as the server would: through its loader, which is stopped before it needs a GPU."""

import importlib
import inspect
import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any
from unittest.mock import patch

from find_kernels import Kernel

GPU = "gfx1151"
# For the parameters of a loader that have no default. The shape is that of Qwen's attention.
SAMPLE_ARGUMENTS = {
    "arch": GPU, "defs": "", "device": 0,
    "q_len": 1, "kv_append_len": 1, "n_q_heads": 24, "n_kv_heads": 2, "head_dim": 256, "page_size": 256,
    "k_bits": 8, "v_bits": 8, "sm_scale": 1 / 16, "softcap": 0, "causal": True, "has_sinks": False,
    "window_left": -1, "window_right": -1,
}
run_program = subprocess.run


class CannotDrive(Exception):
    pass


class CompilerReached(BaseException):
    """Not an Exception, which a loader would catch."""

    def __init__(self, command: list[str]):
        self.command = command


@dataclass
class Compiled:
    output: Path
    # Why the loader's own flags were not used.
    undriven: str | None = None


def stop_at_compiler(command: Any, *arguments: Any, **options: Any) -> Any:
    if isinstance(command, (list, tuple)) and "--genco" in command:
        raise CompilerReached([os.fspath(word) for word in command])
    return run_program(command, *arguments, **options)


@contextmanager
def pretended_gpu() -> Iterator[None]:
    answers = {
        "init": lambda: None,
        "current_device": lambda: 0,
        "get_device_properties": lambda *_: SimpleNamespace(gcnArchName=GPU),
    }
    with patch.multiple(importlib.import_module("torch").cuda, create=True, **answers):
        yield


def call(module: ModuleType, function: Callable[..., Any]) -> Any:
    arguments = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.default is not parameter.empty or parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        if name in SAMPLE_ARGUMENTS:
            arguments[name] = SAMPLE_ARGUMENTS[name]
        elif (maker := getattr(module, f"make_{name}", None)) and (made := call(module, maker)) is not None:
            arguments[name] = made
        else:
            raise CannotDrive(f"no value is known for `{name}` of {module.__name__}.{function.__name__}")
    return function(**arguments)


def entry_points(module: ModuleType) -> list[Callable[..., Any]]:
    own = [value for value in vars(module).values() if inspect.isfunction(value) and value.__module__ == module.__name__]
    return [function for word in ("compile", "load") for function in own if word in function.__name__]


def loaders_command(kernel: Kernel) -> list[str]:
    reasons = []
    for module in map(importlib.import_module, kernel.loaders):
        for function in entry_points(module):
            try:
                with pretended_gpu(), patch("subprocess.run", stop_at_compiler):
                    call(module, function)
            except CompilerReached as reached:
                if any(Path(word).name == kernel.source.name for word in reached.command):
                    return reached.command
            except CannotDrive as reason:
                reasons.append(str(reason))
            except Exception as error:
                # What only compiles needs no GPU, so it would fail in the server too.
                if "compile" in function.__name__:
                    raise
                reasons.append(f"{module.__name__}.{function.__name__} raises {error!r}")
    raise CannotDrive("; ".join(reasons) or "no function was found that compiles it")


def plain_command(source: Path) -> list[str]:
    hipcc = os.environ.get("EXL3_HIPCC") or f"{os.environ['EXL3_ROCM_SDK']}/bin/hipcc"
    gcc = [f"--gcc-install-dir={directory}"] if (directory := os.environ.get("EXL3_GCC_INSTALL_DIR")) else []
    output = Path.home() / f"{source.stem}.hsaco"
    return [hipcc, "--genco", f"--offload-arch={GPU}", "-O3", *gcc, "-o", str(output), str(source)]


def run_compiler(command: list[str]) -> Path:
    run_program(command, check=True, capture_output=True, text=True, errors="replace")
    return Path(command[command.index("-o") + 1])


def compile_kernel(kernel: Kernel) -> Compiled:
    try:
        return Compiled(run_compiler(loaders_command(kernel)))
    except CannotDrive as reason:
        try:
            return Compiled(run_compiler(plain_command(kernel.source)), undriven=str(reason))
        except subprocess.CalledProcessError as error:
            raise CannotDrive(f"{reason}, and it does not compile with plain flags:\n{error.stderr}") from error
