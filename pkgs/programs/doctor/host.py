"""What /dev, /proc and /sys say of a host, and what the GPU table says of its GPUs."""

import errno
import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

TABLE = Path(__file__).parents[2] / "gpus.json"
GIB = 2**30
PAGE_BYTES = 4096
AMD = 0x1002
# Display controllers, and the accelerators that Instinct cards are.
GPU_CLASSES = (0x03, 0x12)
# libhsakmt skips a GPU whose render node gives one of these. Any other error stops it for every GPU.
SKIPPING_ERRORS = (errno.ENOENT, errno.EPERM)


@dataclass
class Gpu:
    name: str
    # Its place among the GPUs, as ROCR_VISIBLE_DEVICES counts. None if the runtime skips it.
    index: int | None
    uuid: str | None
    render_node: str
    # The errno from opening that.
    open_error: int | None
    vram_bytes: int | None
    gtt_bytes: int | None
    mes_firmware: int | None
    in_table: bool
    marketing_name: str | None
    integrated: bool | None
    # AMD's archive that has it.
    archive: str | None
    has_scope: bool
    small_integrated: bool
    shows_cwsr_size: bool


@dataclass
class UnlistedCard:
    """An AMD GPU on the PCI bus that the compute driver does not list."""

    address: str
    device_id: int | None
    driver: str | None


@dataclass
class Host:
    root: Path
    gpus: list[Gpu]
    unlisted: list[UnlistedCard]
    kernel: str
    is_wsl: bool
    ttm_module: str
    installed_bytes: int | None
    available_bytes: int | None
    gfx_override: str | None

    @property
    def reachable(self) -> list[Gpu]:
        return [gpu for gpu in self.gpus if gpu.index is not None]


def read(path: Path) -> str:
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return ""


def number(path: Path, base: int = 10) -> int | None:
    try:
        return int(read(path), base)
    except ValueError:
        return None


def open_error(path: Path) -> int | None:
    try:
        os.close(os.open(path, os.O_RDWR))
    except OSError as error:
        return error.errno
    return None


def gpu_name(version: int) -> str:
    return f"gfx{version // 10000}{version // 100 % 100:x}{version % 100:x}"


def is_integrated(row: dict[str, Any]) -> bool | None:
    return "igpu-all" in row["families"] if row.get("families") else None


def ttm_module(root: Path) -> str:
    """AMD's DKMS driver brings its own memory manager. Another driver may load the kernel's beside it."""
    in_tree = (root / "sys/module/ttm/holders/amdgpu").exists() or not (root / "sys/module/amdttm").exists()
    return "ttm" if in_tree else "amdttm"


def read_gpu(root: Path, indices: Iterator[int], properties: dict[str, int], table: dict[str, Any]) -> Gpu:
    rows = {row["name"]: row for row in table["gpus"]}
    name, node = gpu_name(properties["gfx_target_version"]), f"renderD{properties.get('drm_render_minor', 0)}"
    device, row = root / "sys/class/drm" / node / "device", rows.get(name, {})
    gtt = number(device / "mem_info_gtt_total")
    page_limit = number(root / "sys/module" / ttm_module(root) / "parameters/pages_limit")
    error = open_error(root / "dev/dri" / node)
    return Gpu(
        name=name,
        index=None if error in SKIPPING_ERRORS else next(indices),
        uuid=f"GPU-{properties['unique_id']:016x}" if properties.get("unique_id") else None,
        render_node=f"/dev/dri/{node}",
        open_error=error,
        vram_bytes=number(device / "mem_info_vram_total"),
        gtt_bytes=min(gtt, page_limit * PAGE_BYTES) if gtt and page_limit else gtt,
        mes_firmware=number(device / "fw_version/mes_fw_version", 16),
        in_table=name in rows,
        marketing_name=row.get("marketing_name"),
        integrated=is_integrated(row),
        archive=row.get("tarball"),
        has_scope=row.get("scope", False),
        small_integrated=name in table["small_integrated"],
        shows_cwsr_size="cwsr_size" in properties,
    )


def read_gpus(root: Path) -> list[Gpu]:
    table = json.loads(TABLE.read_text())
    files = root.glob("sys/class/kfd/kfd/topology/nodes/[0-9]*/properties")
    # Node 10 comes after node 9.
    texts = map(read, sorted(files, key=lambda file: (len(file.parent.name), file.parent.name)))
    nodes = [{key: int(value) for key, value in re.findall(r"^(\w+) ([0-9]+)$", text, re.MULTILINE)} for text in texts]
    indices = count()
    return [read_gpu(root, indices, node, table) for node in nodes if node.get("gfx_target_version")]


def read_unlisted(root: Path, gpus: list[Gpu]) -> list[UnlistedCard]:
    cards = []
    for device in sorted(root.glob("sys/bus/pci/devices/*")):
        is_gpu = number(device / "vendor", 16) == AMD and (number(device / "class", 16) or 0) >> 16 in GPU_CLASSES
        if is_gpu and not any((device / "drm" / Path(gpu.render_node).name).exists() for gpu in gpus):
            driver = (device / "driver").readlink().name if (device / "driver").is_symlink() else None
            cards.append(UnlistedCard(device.name, number(device / "device", 16), driver))
    return cards


def read_host(root: Path) -> Host:
    gpus, kernel = read_gpus(root), read(root / "proc/sys/kernel/osrelease")
    memory = {key: int(kib) * 1024 for key, kib in re.findall(r"(\w+):\s+([0-9]+) kB", read(root / "proc/meminfo"))}
    return Host(
        root=root,
        gpus=gpus,
        unlisted=read_unlisted(root, gpus),
        kernel=kernel,
        is_wsl=not gpus and ((root / "dev/dxg").exists() or "microsoft" in kernel.lower()),
        ttm_module=ttm_module(root),
        installed_bytes=memory.get("MemTotal"),
        available_bytes=memory.get("MemAvailable"),
        gfx_override=os.environ.get("HSA_OVERRIDE_GFX_VERSION") or None,
    )
