"""What a host lacks, and how to fix it."""

import os
import re
import shlex
from dataclasses import dataclass
from typing import Literal

from filters import Filter, obeyed
from host import GIB, PAGE_BYTES, Gpu, Host, UnlistedCard
from plan import STRIX_HALO, Demands, Group, Plan, addressable_bytes, attainable_bytes, names

# Older kernels are reported to be unstable on it.
STRIX_HALO_KERNEL = (6, 18, 4)
# The scheduler firmware of linux-firmware 20251125, which hangs these GPUs. AMD withdrew it.
BAD_MES_FIRMWARE = 0x83
HUNG_BY_BAD_MES = ("gfx1150", STRIX_HALO)
JOIN_GROUPS = (
    'Join the groups render and video, and log in again. NixOS: users.users.NAME.extraGroups = [ "render" "video" ];'
)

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


def any_gpu(host: Host, demands: Demands, plan: Plan) -> Finding:
    found = ", ".join(gpu.name for gpu in host.gpus) or "the driver lists none"
    if demands.kyojin and not any(map(demands.accepts, host.gpus)):
        fix = "Kyojin runs only on Strix Halo (gfx1151). If this is one, update the kernel and linux-firmware."
    elif host.gpus or host.unlisted:
        fix = "No GPU here is ready for ROCm 10. The lines about each say why."
    else:
        fix = "No AMD GPU was found on the PCI bus either. To build for another machine, name its GPU: see docs/gpus.md."
    return Finding("GPU", lacking_unless(bool(plan.groups)), found, fix)


def support(gpu: Gpu, plan: Plan) -> Finding:
    kind = {True: "integrated", False: "discrete", None: None}[gpu.integrated]
    like = gpu.marketing_name and f"as in {gpu.marketing_name}"
    vram = gpu.vram_bytes and f"{gpu.vram_bytes / GIB:.1f} GiB of its own"
    name, found = f"GPU {gpu.index}", ", ".join(part for part in (gpu.name, kind, like, vram) if part)
    if gpu.has_scope and (variable := plan.hiding(gpu)):
        return Finding(name, "note", found, f"{variable} hides it.")
    if gpu in plan.left_out:
        return Finding(name, "note", found, "It is left out, since it would slow down the larger GPU.")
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


def more_memory(host: Host, group: Group, needed: int) -> str:
    if not group[0].integrated:
        return "Use a smaller model, or keep some of its layers on the CPU."
    if host.installed_bytes and attainable_bytes(host, group) < needed:
        return "This machine has too little memory for that. Use a smaller model."
    option = f"{host.ttm_module}.pages_limit={needed // PAGE_BYTES}"
    on_nixos = f' NixOS: hardware.rocm.gpuMemoryGiB, or boot.kernelParams = [ "{option}" ];'
    fix = f"Set the firmware's frame buffer to its smallest size, and boot with {option} and no amdgpu.gttsize."
    return fix + on_nixos if host.ttm_module == "ttm" else fix


def gpu_memory(host: Host, group: Group, demands: Demands) -> Finding:
    needed, addressable = demands.model_gib() * GIB, addressable_bytes(group)
    demand = f"a model of {demands.model_gb:g} GB needs {demands.model_gib()} GiB"
    unread = [gpu for gpu in group if gpu.vram_bytes is None or (gpu.integrated and gpu.gtt_bytes is None)]
    if unread and addressable < needed:
        found = f"the driver does not show that of GPU {unread[0].index}; {demand}"
        return Finding("GPU memory", "unknown", found, "Compare that with the pools that rocminfo lists.")
    spread = f" on {len(group)} GPUs" if len(group) > 1 else ""
    found = f"{addressable / GIB:.1f} GiB{spread}; {demand}"
    return Finding("GPU memory", lacking_unless(addressable >= needed), found, more_memory(host, group, needed))


def free_memory(host: Host, demands: Demands) -> Finding:
    fix = "The GPU takes the model's memory from the system. Stop other large programs, such as a running server."
    if host.available_bytes is None:
        return Finding("free memory", "unknown", "/proc/meminfo has no MemAvailable", fix)
    found = f"{host.available_bytes / GIB:.1f} GiB available; the model needs {demands.model_gib()} GiB"
    return Finding("free memory", lacking_unless(host.available_bytes >= demands.model_gib() * GIB), found, fix)


def memory(host: Host, group: Group, demands: Demands) -> list[Finding]:
    if not group:
        return [Finding("GPU memory", "lacking", "unknown without the GPU", "Fix the GPU first.")]
    from_the_system = group[0].integrated and (group[0].vram_bytes or 0) < demands.model_gib() * GIB
    return [gpu_memory(host, group, demands)] + ([free_memory(host, demands)] if from_the_system else [])


def exported_filter(exported: Filter, demands: Demands, plan: Plan) -> Finding:
    found = f"{shlex.quote(exported.value)} leaves {', '.join(gpu.name for gpu in exported.leaves) or 'no GPU'}"
    if exported.ignored_because:
        return Finding(exported.variable, "note", found, exported.ignored_because)
    variables = " and ".join(each.variable for each in obeyed(plan.filters))
    fix = f"Unset {variables}. The programs then hide by themselves the GPUs that they have no kernels for."
    if not any(map(demands.accepts, exported.leaves)):
        found += f", which {'Kyojin' if demands.kyojin else 'ROCm 10'} cannot use" if exported.leaves else ""
        return Finding(exported.variable, "lacking", found, fix)
    # A program sees only what the last one leaves.
    foreign = [name for name in names(exported.leaves) if name not in names(plan.best)]
    if foreign and exported is obeyed(plan.filters)[-1]:
        found += f"; the advised program has no kernels for {', '.join(foreign)}"
        return Finding(exported.variable, "lacking", found, fix)
    return Finding(exported.variable, "ok", found)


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


def examine(host: Host, demands: Demands, plan: Plan) -> list[Finding]:
    if host.is_wsl:
        return [wsl(host), gfx_override(host)]
    advised = [gpu for gpu in host.gpus if any(gpu in group for group in plan.groups)]
    findings = [compute_device(host), any_gpu(host, demands, plan)]
    findings += [support(gpu, plan) for gpu in host.reachable]
    findings += map(unlisted, host.unlisted)
    if demands.kyojin or any(gpu.name == STRIX_HALO for gpu in advised):
        findings.append(kernel(host))
    findings += [render_node(gpu, not advised and demands.accepts(gpu)) for gpu in host.gpus]
    findings += [firmware(gpu) for gpu in advised if gpu.name in HUNG_BY_BAD_MES]
    if demands.model_gb:
        findings += memory(host, plan.best, demands)
    if advised:
        findings += [exported_filter(each, demands, plan) for each in plan.filters]
    return findings + [gfx_override(host)]
