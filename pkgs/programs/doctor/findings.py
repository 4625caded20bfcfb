"""What a host lacks, and how to fix it."""

import math
import os
import re
from dataclasses import dataclass
from typing import Literal

from host import GIB, PAGE_BYTES, Gpu, Host, UnlistedCard

STRIX_HALO = "gfx1151"
# Older kernels are reported to be unstable on it.
STRIX_HALO_KERNEL = (6, 18, 4)
# The scheduler firmware of linux-firmware 20251125, which hangs these GPUs. AMD withdrew it.
BAD_MES_FIRMWARE = 0x83
HUNG_BY_BAD_MES = ("gfx1150", STRIX_HALO)
# For the context, and the runtime's own buffers.
MARGIN = 1.1
JOIN_GROUPS = 'Join the groups render and video, and log in again. NixOS: users.users.NAME.extraGroups = [ "render" "video" ];'

Status = Literal["ok", "lacking", "unknown", "note"]


@dataclass
class Finding:
    name: str
    status: Status
    found: str
    fix: str = ""

    @property
    def ok(self) -> bool:
        return self.status in ("ok", "note")


@dataclass
class Demands:
    kyojin: bool
    model_gb: float | None

    def model_gib(self) -> int:
        return math.ceil((self.model_gb or 0) * 1e9 * MARGIN / GIB)

    def accepts(self, gpu: Gpu) -> bool:
        return gpu.name == STRIX_HALO if self.kyojin else gpu.has_scope

    def candidates(self, host: Host) -> list[Gpu]:
        """The GPUs that could run it, the best first."""
        fitting = filter(self.accepts, host.reachable)
        return sorted(fitting, key=lambda gpu: (gpu.archive is None, bool(gpu.integrated), -(gpu.vram_bytes or 0)))


def lacking_unless(sound: bool) -> Status:
    return "ok" if sound else "lacking"


def compute_device(host: Host) -> Finding:
    path = host.root / "dev/kfd"
    if not path.exists():
        fix = "Load the amdgpu driver (modprobe amdgpu). In a container, pass in /dev/kfd and /dev/dri."
        return Finding("/dev/kfd", "lacking", "it does not exist", fix)
    may_open = os.access(path, os.R_OK | os.W_OK)
    found = "readable and writable" if may_open else "this user may not read and write it"
    return Finding("/dev/kfd", lacking_unless(may_open), found, JOIN_GROUPS)


def render_node(gpu: Gpu, is_needed: bool) -> Finding:
    if gpu.open_error is None:
        return Finding(gpu.render_node, "ok", "readable and writable")
    reason = os.strerror(gpu.open_error)
    if gpu.index is not None:
        return Finding(gpu.render_node, "lacking", f"{reason}, which stops ROCm for every GPU", JOIN_GROUPS)
    found, fix = f"{reason}, so ROCm skips the {gpu.name}", "To use that GPU in a container or a sandbox, pass this node in."
    return Finding(gpu.render_node, "lacking" if is_needed else "note", found, fix)


def any_gpu(host: Host, demands: Demands) -> Finding:
    found = ", ".join(gpu.name for gpu in host.gpus) or "the driver lists none"
    if demands.kyojin and not any(map(demands.accepts, host.gpus)):
        fix = "Kyojin runs only on Strix Halo (gfx1151). If this is one, update the kernel and linux-firmware."
    elif host.gpus or host.unlisted:
        fix = "No GPU here is ready for ROCm 10. The lines about each say why."
    else:
        fix = "No AMD GPU was found on the PCI bus either. To build for another machine, name its GPU: see docs/gpus.md."
    return Finding("GPU", lacking_unless(bool(demands.candidates(host))), found, fix)


def support(gpu: Gpu) -> Finding:
    kind = {True: "integrated", False: "discrete", None: None}[gpu.integrated]
    like = gpu.marketing_name and f"as in {gpu.marketing_name}"
    vram = gpu.vram_bytes and f"{gpu.vram_bytes / GIB:.1f} GiB of its own"
    name, found = f"GPU {gpu.index}", ", ".join(part for part in (gpu.name, kind, like, vram) if part)
    if gpu.archive:
        return Finding(name, "ok", found)
    if gpu.has_scope:
        return Finding(name, "note", found, "AMD ships no binaries for it, so ROCm is built from source, which takes hours.")
    if gpu.in_table:
        return Finding(name, "note", found, "ROCm 10's libraries do not support it. llama.cpp also has a Vulkan backend.")
    return Finding(name, "note", found, "The GPU table does not know it. Update this flake, or add it to pkgs/gpus.json.")


def unlisted(card: UnlistedCard) -> Finding:
    fixes = {
        None: "Load the amdgpu driver (modprobe amdgpu), and drop nomodeset from the kernel's command line.",
        "amdgpu": "Update the kernel and linux-firmware; `dmesg | grep kfd` says why it is left out. "
        "In a container, pass in its render node.",
        "radeon": "ROCm needs the driver amdgpu, and supports none of the GPUs that radeon drives.",
    }
    identity = "an AMD GPU" if card.device_id is None else f"the AMD GPU 1002:{card.device_id:04x}"
    found = f"{identity}, which ROCm cannot see; " + (f"its driver is {card.driver}" if card.driver else "it has no driver")
    return Finding(f"PCI {card.address}", "note", found, fixes.get(card.driver, "To use it here, bind it to amdgpu."))


def kernel(host: Host) -> Finding:
    oldest = ".".join(map(str, STRIX_HALO_KERNEL))
    fix = (
        f"Use Linux {oldest} or later; older ones are reported to be unstable on {STRIX_HALO}. "
        "NixOS: boot.kernelPackages = pkgs.linuxPackages_latest;"
    )
    # The fix exports this property, so it shows a backport too.
    if any(gpu.shows_cwsr_size for gpu in host.gpus):
        return Finding("kernel", "ok", f"{host.kernel or 'of unknown version'}, with the fix for {STRIX_HALO}")
    # In 6.18-9 the 9 is the distribution's own count.
    if not (version := re.match(r"([0-9]+)\.([0-9]+)(?:\.([0-9]+))?", host.kernel)):
        return Finding("kernel", "unknown", "its version cannot be read", fix)
    return Finding("kernel", lacking_unless(tuple(map(int, version.groups("0"))) >= STRIX_HALO_KERNEL), host.kernel, fix)


def firmware(gpu: Gpu) -> Finding:
    fix = "linux-firmware 20251125 (MES 0x83) hangs this GPU. Use 20260110 or later, and rebuild the initrd."
    if gpu.mes_firmware is None:
        return Finding("firmware", "unknown", "the driver does not show the version of MES", fix)
    return Finding("firmware", lacking_unless(gpu.mes_firmware != BAD_MES_FIRMWARE), f"MES {gpu.mes_firmware:#x}", fix)


def addressable_bytes(gpu: Gpu) -> int:
    # ROCm allocates from one of the two pools, so they do not add up. A discrete GPU uses only its own.
    return max(gpu.vram_bytes or 0, (gpu.gtt_bytes or 0) if gpu.integrated else 0)


def gpu_memory(host: Host, gpu: Gpu, demands: Demands) -> Finding:
    needed = demands.model_gib() * GIB
    found = f"{addressable_bytes(gpu) / GIB:.1f} GiB; a model of {demands.model_gb:g} GB needs {demands.model_gib()} GiB"
    if not gpu.integrated:
        fix = "Use a smaller model, or keep some of its layers on the CPU."
    elif host.installed_bytes and host.installed_bytes + (gpu.vram_bytes or 0) < needed:
        fix = "This machine has too little memory for that. Use a smaller model."
    else:
        option = f"{host.ttm_module}.pages_limit={needed // PAGE_BYTES}"
        fix = f"Set the firmware's frame buffer to its smallest size, and boot with {option} and no amdgpu.gttsize."
        if host.ttm_module == "ttm":
            fix += f' NixOS: hardware.rocm.gpuMemoryGiB, or boot.kernelParams = [ "{option}" ];'
    return Finding("GPU memory", lacking_unless(addressable_bytes(gpu) >= needed), found, fix)


def free_memory(host: Host, demands: Demands) -> Finding:
    fix = "The GPU takes the model's memory from the system. Stop other large programs, such as a running server."
    if host.available_bytes is None:
        return Finding("free memory", "unknown", "/proc/meminfo has no MemAvailable", fix)
    found = f"{host.available_bytes / GIB:.1f} GiB available; the model needs {demands.model_gib()} GiB"
    return Finding("free memory", lacking_unless(host.available_bytes >= demands.model_gib() * GIB), found, fix)


def memory(host: Host, gpu: Gpu | None, demands: Demands) -> list[Finding]:
    if gpu is None:
        return [Finding("GPU memory", "lacking", "unknown without the GPU", "Fix the GPU first.")]
    from_the_system = gpu.integrated and (gpu.vram_bytes or 0) < demands.model_gib() * GIB
    return [gpu_memory(host, gpu, demands)] + ([free_memory(host, demands)] if from_the_system else [])


def gfx_override(host: Host) -> Finding:
    fix = "Unset it: it makes the runtime pick the kernels of another GPU."
    return Finding("HSA_OVERRIDE_GFX_VERSION", lacking_unless(not host.gfx_override), host.gfx_override or "not set", fix)


def wsl(host: Host) -> Finding:
    untested = "This flake is untested under WSL 2, where ROCm needs AMD's Windows driver and librocdxg."
    if not (host.root / "dev/dxg").exists():
        fix = f"Use WSL 2 with its GPU support on. In a container, pass in /dev/dxg. {untested}"
        return Finding("/dev/dxg", "lacking", "it does not exist, so WSL shows no GPU", fix)
    fix = f"{untested} To try it, find the GPU's name in docs/gpus.md and run its selftest. No GPU is hidden from a program."
    return Finding("WSL 2", "unknown", "the GPUs are behind /dev/dxg, which the doctor cannot examine", fix)


def examine(host: Host, demands: Demands) -> list[Finding]:
    if host.is_wsl:
        return [wsl(host), gfx_override(host)]
    candidates = demands.candidates(host)
    findings = [compute_device(host), any_gpu(host, demands), *map(support, host.reachable), *map(unlisted, host.unlisted)]
    if demands.kyojin or any(gpu.name == STRIX_HALO for gpu in candidates):
        findings.append(kernel(host))
    findings += [render_node(gpu, not candidates and demands.accepts(gpu)) for gpu in host.gpus]
    findings += [firmware(gpu) for gpu in candidates if gpu.name in HUNG_BY_BAD_MES]
    if demands.model_gb:
        findings += memory(host, candidates[0] if candidates else None, demands)
    return findings + [gfx_override(host)]
