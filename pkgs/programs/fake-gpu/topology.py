"""The files with which the kernel would describe some GPUs of the table."""

import json
import re
from pathlib import Path
from typing import Any

TABLE = Path(__file__).parents[2] / "gpus.json"
MEMORY_BYTES = 8 * 2**30
# As in driver/driver.h.
FIRST_RENDER_MINOR = 128
MAX_GPUS = 64


def table_rows() -> dict[str, dict[str, Any]]:
    return {row["name"]: row for row in json.loads(TABLE.read_text())["gpus"]}


def target_version(gpu: str) -> int:
    """The driver's number for a GPU: 110501 for gfx1151, and 90010 for gfx90a."""
    major, minor, stepping = re.findall(r"^gfx([0-9]+)([0-9a-f])([0-9a-f])\b", gpu)[0]
    return int(major) * 10000 + int(minor, 16) * 100 + int(stepping, 16)


def put(path: Path, text: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{text}\n")


def put_properties(directory: Path, **properties: int) -> None:
    put(directory / "properties", "\n".join(f"{name} {value}" for name, value in properties.items()))


def put_node(topology: Path, node: int, neighbours: list[int], **properties: int) -> None:
    """Node 0 is the CPU."""
    directory = topology / f"nodes/{node}"
    put(directory / "gpu_id", node)
    put(directory / "name", "")
    put_properties(directory, mem_banks_count=1, io_links_count=len(neighbours), **properties)
    # A GPU's memory is of the kind that the CPU can address.
    heap_type = 1 if node else 0
    put_properties(directory / "mem_banks/0", heap_type=heap_type, size_in_bytes=MEMORY_BYTES, width=256, mem_clk_max=1000)
    for link, neighbour in enumerate(neighbours):
        put_properties(directory / f"io_links/{link}", type=2, node_from=node, node_to=neighbour, weight=20, flags=1)


def put_gpu(root: Path, topology: Path, index: int, gpu: str) -> None:
    version, node, minor = target_version(gpu), index + 1, FIRST_RENDER_MINOR + index
    simds, wave_size = (2, 32) if version >= 100000 else (4, 64)
    doorbell_type_2 = 2 << 12
    put_node(
        topology, node, [0],
        gfx_target_version=version, vendor_id=0x1002, device_id=0xFFFF, location_id=node << 8, drm_render_minor=minor,
        cpu_cores_count=0, simd_count=8 * simds, simd_per_cu=simds, wave_front_size=wave_size, max_waves_per_simd=16,
        array_count=2, simd_arrays_per_engine=2, cu_per_simd_array=4, num_xcc=1, max_slots_scratch_cu=32, lds_size_in_kb=64,
        num_cp_queues=8, caches_count=1, max_engine_clk_fcompute=2000, fw_version=2000, capability=doorbell_type_2,
    )
    put_properties(topology / f"nodes/{node}/caches/0", level=1, size=32, cache_line_size=128, type=9, sibling_map=1)
    put(root / f"dev/dri/renderD{minor}", "")
    put(root / f"sys/class/drm/renderD{minor}/device/mem_info_vram_total", MEMORY_BYTES)


def write_topology(root: Path, gpus: list[str]) -> None:
    """`root` then also suits the doctor's --root."""
    topology = root / "sys/devices/virtual/kfd/kfd/topology"
    put(topology / "generation_id", 1)
    put(topology / "system_properties", "platform_oem 0\nplatform_id 0\nplatform_rev 0")
    put_node(topology, 0, list(range(1, len(gpus) + 1)), cpu_cores_count=1, simd_count=0)
    for index, gpu in enumerate(gpus):
        put_gpu(root, topology, index, gpu)
    (root / "sys/class/kfd").symlink_to("../devices/virtual/kfd")
    put(root / "sys/module/amdgpu/initstate", "live")
    put(root / "dev/kfd", "")

    rows = table_rows()
    put(root / "gpus", "\n".join(f"{gpu} {'igpu-all' in rows[gpu]['families']:d} {MEMORY_BYTES}" for gpu in gpus))
