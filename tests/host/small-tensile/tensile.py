"""Writes a library folder as Tensile does: tensile.py FOLDER PREFIX TARGET..."""

import os
import subprocess
import sys
from pathlib import Path

import msgpack

root, prefix, targets = Path(sys.argv[1]), sys.argv[2], sys.argv[3:]


def compile_to(path, target, *flags):
    source = Path(__file__).with_name("gemm.hip")
    command = ["hipcc", "--offload-device-only", "-c", f"--offload-arch={target}", f'-DPREFIX="{prefix}"']
    subprocess.run([*command, *flags, source, "-o", path], check=True)


def solutions(source_kernel, **more):
    return msgpack.packb({"solutions": [{"sizeMapping": {"sourceKernel": source_kernel}, **more}]})


for target in targets:
    # One target gets a folder of its own, and several share one.
    folder = root / target if len(targets) == 1 else root
    folder.mkdir(parents=True, exist_ok=True)
    tuned, fallback = f"TensileLibrary_Type_SS_{target}", f"TensileLibrary_Type_SS_fallback_{target}"
    rows = [{"library": {"type": "Placeholder", "value": name}} for name in (tuned, fallback)]
    (folder / f"TensileLibrary_lazy_{target}.dat").write_bytes(msgpack.packb({"library": {"rows": rows}}))
    (folder / f"{tuned}.dat").write_bytes(solutions(False))
    (folder / f"{fallback}.dat").write_bytes(solutions(True))
    compile_to(folder / f"{tuned}.co", target, "--offload-compress")
    for name in (fallback, f"Kernels.so-000-{target}"):
        compile_to(folder / f"{name}.hsaco", target, "--no-gpu-bundle-output")

    # A file that all targets have. Before ROCm 10 its contents could differ between them.
    differing = target if "CLASHING_FALLBACK" in os.environ else ""
    (root / "TensileLibrary_Type_DD_fallback.dat").write_bytes(solutions(True, name=differing))
(root / "TensileManifest.txt").write_text("\n".join(map(str, root.rglob("*"))))
