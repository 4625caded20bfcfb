"""Says what this host lacks to run Kyojin, and how to mend it."""

import argparse
import json
import math
import os
import re
import sys
from dataclasses import asdict, dataclass
from pathlib import Path

GFX1151 = 110501
OLDEST_KERNEL = (6, 18)
# For the context, and the runtime's own buffers.
MARGIN = 1.1
PAGE_BYTES = 4096


@dataclass
class Finding:
    name: str
    ok: bool
    found: str
    mend: str


def read(path: Path) -> str:
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return ""


def number(path: Path) -> int | None:
    return int(text) if (text := read(path)).isdigit() else None


def device(root: Path, name: str) -> Finding:
    if not (root / name).exists():
        mend = "Load the amdgpu driver (modprobe amdgpu). In a container, pass in /dev/kfd and /dev/dri."
        return Finding(f"/{name}", False, "it does not exist", mend)
    ok = os.access(root / name, os.R_OK | os.W_OK)
    mend = 'Join the groups render and video, and log in again. NixOS: users.users.NAME.extraGroups = [ "render" "video" ];'
    return Finding(f"/{name}", ok, "readable and writable" if ok else "this user may not read and write it", mend)


def gpus(root: Path) -> dict[int, int]:
    """The render node of each GPU, by its target version."""
    nodes = sorted((root / "sys/class/kfd/kfd/topology/nodes").glob("*/properties"))
    tables = [dict(re.findall(r"^(\w+) (\d+)$", read(node), re.MULTILINE)) for node in nodes]
    found = {int(table.get("gfx_target_version", 0)): int(table.get("drm_render_minor", 0)) for table in tables}
    return {version: minor for version, minor in found.items() if version}


def gpu(versions: list[int]) -> Finding:
    names = [f"gfx{version // 10000}{version // 100 % 100:x}{version % 100:x}" for version in versions]
    mend = "Kyojin runs only on Strix Halo (gfx1151). If this is one, update the kernel and linux-firmware."
    return Finding("GPU", GFX1151 in versions, ", ".join(names) or "the driver lists none", mend)


def kernel(root: Path) -> Finding:
    release = read(root / "proc/sys/kernel/osrelease")
    ok = tuple(map(int, re.findall(r"\d+", release)[:2])) >= OLDEST_KERNEL
    oldest = ".".join(map(str, OLDEST_KERNEL))
    mend = f"Use Linux {oldest} or later, with current firmware. NixOS: boot.kernelPackages = pkgs.linuxPackages_latest;"
    return Finding("kernel", ok, release or "its version cannot be read", mend)


def gpu_memory(root: Path, minor: int, model_gb: float) -> Finding:
    folder = root / f"sys/class/drm/renderD{minor}/device"
    vram, gtt = (number(folder / f"mem_info_{pool}_total") or 0 for pool in ("vram", "gtt"))
    pages = number(root / "sys/module/ttm/parameters/pages_limit")
    # ROCm allocates from one of the two pools, so they do not add up.
    usable = max(vram, min(gtt, pages * PAGE_BYTES) if pages else gtt)
    needed_gib = math.ceil(model_gb * 1e9 * MARGIN / 2**30)
    installed = re.search(r"MemTotal:\s+(\d+)", read(root / "proc/meminfo"))
    if installed and int(installed[1]) * 1024 + vram < needed_gib * 2**30:
        mend = "This machine has too little memory for that. Use a smaller model."
    else:
        option = f"ttm.pages_limit={needed_gib * 2**30 // PAGE_BYTES}"
        mend = (
            f"Set the firmware's frame buffer to its smallest size, and boot with {option} and no amdgpu.gttsize. "
            f'NixOS: boot.kernelParams = [ "{option}" ];'
        )
    found = f"{usable / 2**30:.1f} GiB; a model of {model_gb:g} GB needs {needed_gib} GiB"
    return Finding("GPU memory", usable >= needed_gib * 2**30, found, mend)


def examine(root: Path, model_gb: float) -> list[Finding]:
    nodes = gpus(root)
    findings = [device(root, "dev/kfd"), gpu(list(nodes)), kernel(root)]
    if GFX1151 in nodes:
        findings += [device(root, f"dev/dri/renderD{nodes[GFX1151]}"), gpu_memory(root, nodes[GFX1151], model_gb)]
    else:
        findings.append(Finding("GPU memory", False, "unknown without the GPU", "Mend the GPU first."))
    override = os.environ.get("HSA_OVERRIDE_GFX_VERSION")
    mend = "Unset it: it makes the runtime pick the kernels of another GPU."
    return findings + [Finding("HSA_OVERRIDE_GFX_VERSION", not override, override or "not set", mend)]


def main() -> int:
    parser = argparse.ArgumentParser(prog="kyojin-doctor", description=__doc__)
    parser.add_argument("--model-gb", type=int, default=100, help="the model's size (default: 100)")
    parser.add_argument("--root", type=Path, default=Path("/"), help="where dev, proc and sys are")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    findings = examine(options.root, options.model_gb)
    ok = all(finding.ok for finding in findings)
    if options.json:
        print(json.dumps({"ok": ok, "findings": [asdict(finding) for finding in findings]}, indent=2))
    else:
        for finding in findings:
            print(f"{'ok' if finding.ok else 'LACKING':8}{finding.name}: {finding.found}")
            if not finding.ok:
                print(f"{'':8}{finding.mend}")
    return 0 if ok else 1


if __name__ == "__main__":
    sys.exit(main())
