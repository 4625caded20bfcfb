"""Writes a library directory as tensilelite does: create_library.py LOGIC DIRECTORY TARGET..."""

import re
import subprocess
import sys
import zlib
from pathlib import Path

import msgpack

logic, root, targets = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]
unpacked = sorted(re.search(r"gfx\w+", file.read_text())[0] for file in logic.rglob("*.yaml"))
if unpacked != sorted(targets):
    sys.exit(f"The logic of {unpacked} is unpacked for {targets}.")

for target in targets:
    directory = root / target
    directory.mkdir(parents=True, exist_ok=True)
    tuned = f"TensileLibrary_Type_HH_{target}"
    for name, value in {
        f"TensileLibrary_lazy_{target}": {"library": {"type": "Placeholder", "value": tuned}},
        f"TensileLiteLibrary_lazy_{target}_Mapping": {"0": tuned},
        f"hipblasltExtOpLibrary_{target}": {},
        tuned: {"solutions": []},
    }.items():
        (directory / f"{name}.dat.zlib").write_bytes(zlib.compress(msgpack.packb(value)))
    code = [f"{tuned}.co", f"extop_{target}.co", f"Kernels.so-000-{target}.hsaco", f"hipblasltTransform_{target}.hsaco"]
    for name in code:
        command = ["hipcc", "--offload-device-only", "--no-gpu-bundle-output", "-c", f"--offload-arch={target}"]
        subprocess.run([*command, "-xhip", "/dev/null", "-o", directory / name], check=True)
