"""Compiles the five kernel modules that Kyojin builds at run time. It needs no GPU."""

import argparse
import ctypes
import importlib
import inspect
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import ModuleType

# Each module under the names that it has had, the newest first.
MODULES = [
    ["exllamav3.modules.gr_fn.gr_mix_hip", "gr_mix_hip"],
    ["exllamav3.modules.attention_fn.qsa_prefill_hip"],
    ["exllamav3.modules.ple_fn.ple_hip"],
    ["exllamav3.vendor.fla.hip.gdn_fused_h_hip"],
    ["exllamav3.vendor.fla.hip.kda_fused_h_hip"],
]
FORMATS = {b"\x7fELF": "ELF", b"__CLANG_OFFLOAD_BUNDLE__": "bundle", b"CCOB": "compressed bundle"}


def import_first(names: list[str]) -> ModuleType:
    for name in names[:-1]:
        try:
            return importlib.import_module(name)
        except ModuleNotFoundError as error:
            # A module that is there but lacks something else is a fault.
            if not f"{name}.".startswith(f"{error.name}."):
                raise
    return importlib.import_module(names[-1])


def check_module(names: list[str], on_gpu: bool) -> str:
    module = import_first(names)
    build = getattr(module, "compile_hsaco", None) or module._compile
    wanted = inspect.signature(build).parameters
    path = Path(build(**{key: value for key, value in {"defs": "", "arch": "gfx1151"}.items() if key in wanted}))
    code = path.read_bytes()
    kind = next((kind for magic, kind in FORMATS.items() if code.startswith(magic)), None)
    if kind is None:
        raise ValueError(f"{path.name} is no code object: it starts with {code[:24]!r}")
    if on_gpu:
        runtime = importlib.import_module("exllamav3.util.hip_lib").load_hip_runtime()
        if status := runtime.hipModuleLoad(ctypes.byref(ctypes.c_void_p()), bytes(path)):
            raise OSError(f"the GPU does not load {path.name}: HIP error {status}")
    return f"{kind}, {len(code)} bytes{', loaded' if on_gpu else ''}"


def check_matmul() -> str:
    """Loading a module does not show whether the runtime has the right bitcode. This does."""
    torch = importlib.import_module("torch")
    if not torch.cuda.is_available():
        raise OSError("torch finds no GPU; run kyojin-doctor")
    ones = torch.ones(64, 64, dtype=torch.float16, device="cuda")
    if (total := (ones @ ones).float().sum().item()) != 64**3:
        raise ArithmeticError(f"the product sums to {total}, and not to {64**3}")
    return str(torch.cuda.get_device_name(0))


def passes(title: str, check: Callable[[], str]) -> bool:
    try:
        print(f"ok      {title}: {check()}", flush=True)
        return True
    except Exception as error:
        said = error.stderr if isinstance(error, subprocess.CalledProcessError) else None
        detail = said.decode(errors="replace") if isinstance(said, bytes) else said or ""
        print(f"FAILED  {title}: {type(error).__name__}: {error}\n{detail}".rstrip(), flush=True)
        return False


def main() -> int:
    parser = argparse.ArgumentParser(prog="kyojin-check", description=__doc__)
    parser.add_argument("--gpu", action="store_true", help="also run a matmul, and load each module")
    on_gpu = parser.parse_args().gpu
    with tempfile.TemporaryDirectory() as home:
        # Kyojin's cache is in the home folder, and a hit there would show nothing.
        os.environ["HOME"] = home
        results = [passes("matmul", check_matmul)] if on_gpu else []
        results += [passes(names[-1], partial(check_module, names, on_gpu)) for names in MODULES]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
