"""Imports Kyojin's extension, and compiles every kernel that Kyojin builds at run time. It needs no GPU."""

import argparse
import ctypes
import importlib
import importlib.util
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from compile_kernels import GPU, CannotDrive, compile_kernel
from find_kernels import Kernel, find_kernels

FORMATS = {b"\x7fELF": "ELF", b"__CLANG_OFFLOAD_BUNDLE__": "bundle", b"CCOB": "compressed bundle"}


def check_runtime() -> str:
    """Two HIP runtimes in one process do not know each other's memory."""
    # The extension links torch's libraries, so torch comes first.
    for module in ("torch", "exllamav3_ext"):
        importlib.import_module(module)
    if tritons := os.environ.get("TRITON_LIBHIP_PATH"):
        ctypes.CDLL(tritons)
    mappings = Path("/proc/self/maps").read_text().splitlines()
    runtimes = sorted({line.split(maxsplit=5)[-1] for line in mappings if "/libamdhip64.so" in line})
    if len(runtimes) != 1:
        raise OSError(f"{len(runtimes)} HIP runtimes are loaded, and not one: {', '.join(runtimes)}")
    return runtimes[0]


def check_matmul() -> str:
    """Loading a module does not show whether the runtime has the right bitcode. This does."""
    torch = importlib.import_module("torch")
    if not torch.cuda.is_available():
        raise OSError("torch finds no GPU; run kyojin-doctor")
    ones = torch.ones(64, 64, dtype=torch.float16, device="cuda")
    if (total := (ones @ ones).float().sum().item()) != 64**3:
        raise ArithmeticError(f"the product sums to {total}, and not to {64**3}")
    return str(torch.cuda.get_device_name(0))


def check_kernel(kernel: Kernel, on_gpu: bool) -> str:
    compiled = compile_kernel(kernel)
    code = compiled.output.read_bytes()
    kind = next((kind for magic, kind in FORMATS.items() if code.startswith(magic)), None)
    if kind is None:
        raise ValueError(f"the output is no code object: it starts with {code[:24]!r}")
    if on_gpu:
        runtime = importlib.import_module("exllamav3.util.hip_lib").load_hip_runtime()
        if status := runtime.hipModuleLoad(ctypes.byref(ctypes.c_void_p()), bytes(compiled.output)):
            raise OSError(f"the GPU does not load it: HIP error {status}")
    found = f"{kind}, {len(code)} bytes{', loaded' if on_gpu else ''}"
    return f"{found}; with plain flags and not its loader's, since {compiled.undriven}" if compiled.undriven else found


def show(status: str, text: str) -> None:
    print(f"{status:8}{text}".rstrip(), flush=True)


def passes(title: str, check: Callable[[], str]) -> bool:
    try:
        show("ok", f"{title}: {check()}")
        return True
    except CannotDrive as reason:
        show("UNKNOWN", f"{title}: {reason}")
    except subprocess.CalledProcessError as error:
        show("FAILED", f"{title}: {error}\n{error.stderr or ''}")
    except Exception as error:
        show("FAILED", f"{title}: {type(error).__name__}: {error}")
    return False


def note_unused_triton_seed(package: Path) -> None:
    seeds = sorted(seed.name for seed in package.glob(f"kernel_seed/triton-*-{GPU}.tar.xz"))
    if seeds and importlib.util.find_spec("triton"):
        version = importlib.import_module("triton").__version__
        if f"triton-{version}-{GPU}.tar.xz" not in seeds:
            show("note", f"Triton is {version}, so {', '.join(seeds)} is not used, and a first start compiles its kernels")


def check_kernels(on_gpu: bool) -> list[bool]:
    spec = importlib.util.find_spec("exllamav3")
    package = Path(spec.origin).parent if spec and spec.origin else None
    if package is None or not (kernels := find_kernels(package)):
        show("FAILED", f"no .hip file was found in the package exllamav3 ({package})")
        return [False]
    note_unused_triton_seed(package)
    return [passes(kernel.source.name, partial(check_kernel, kernel, on_gpu)) for kernel in kernels]


def main() -> int:
    parser = argparse.ArgumentParser(prog="kyojin-check", description=__doc__)
    parser.add_argument("--gpu", action="store_true", help="also run a matmul, and load each kernel")
    parser.add_argument("--no-kernels", action="store_true", help="compile no kernel")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        # Kyojin's cache is in the home directory, and a hit there would show nothing.
        os.environ["HOME"] = home
        results = [passes("HIP runtime", check_runtime)]
        if options.gpu:
            results.append(passes("matmul", check_matmul))
        if not options.no_kernels:
            results += check_kernels(options.gpu)
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
