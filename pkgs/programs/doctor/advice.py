"""The commands and the NixOS settings for a host."""

import math
import shlex

from findings import STRIX_HALO, Demands
from host import GIB, Gpu, Host

# The limit reserves nothing, so it only has to leave the system enough to go on.
KEPT_GIB = 8
# With less memory, the driver's default of one half stays unless a model needs more.
SHARING_FROM_GIB = 48
# The default of services.kyojin.modelSizeGB.
MODULES_MODEL_GB = 95


def visible_devices(host: Host, usable: list[Gpu]) -> str | None:
    """A program stops at the first kernel that it lacks, so the other GPUs are hidden from it."""
    return ",".join(str(gpu.index) for gpu in usable) if len(usable) < len(host.reachable) else None


def programs(gpu: Gpu, demands: Demands) -> list[str]:
    if demands.kyojin:
        return ["kyojin"]
    if not gpu.archive:
        return ["llama-cpp-from-source"]
    return ["llama-cpp", "kyojin"] if gpu.name == STRIX_HALO else ["llama-cpp"]


def run_line(host: Host, gpu: Gpu, flake: str, program: str) -> str:
    visible = visible_devices(host, [twin for twin in host.reachable if twin.name == gpu.name])
    prefix = f"ROCR_VISIBLE_DEVICES={visible} " if visible else ""
    return f"{prefix}nix run {shlex.quote(flake)}#{gpu.name}.{program}"


def selftests(host: Host, demands: Demands, flake: str) -> list[str]:
    gpus = demands.candidates(host)
    lines = [run_line(host, gpu, flake, "selftest" if gpu.archive else "selftest-from-source") for gpu in gpus]
    return list(dict.fromkeys(lines))


def commands(host: Host, demands: Demands, flake: str) -> list[str]:
    lines = [
        f"{run_line(host, gpu, flake, program)} -- --model {'DIR' if program == 'kyojin' else 'FILE.gguf'}"
        for gpu in demands.candidates(host)
        for program in programs(gpu, demands)
    ]
    return list(dict.fromkeys(lines))


def gpu_memory_gib(host: Host, gpu: Gpu, demands: Demands) -> int | None:
    # What the firmware has set aside comes back once its frame buffer is small.
    total_gib = ((host.installed_bytes or 0) + (gpu.vram_bytes or 0)) / GIB
    if not gpu.integrated:
        return None
    share = int(total_gib) - KEPT_GIB if total_gib >= SHARING_FROM_GIB else None
    needed = demands.model_gib()
    return needed if (share or total_gib / 2) < needed < total_gib else share


def nixos_settings(host: Host, demands: Demands) -> str | None:
    candidates = demands.candidates(host)
    if not candidates:
        return None
    best = candidates[0]
    # One scope serves the system, and one of AMD's binaries is one archive.
    served = [gpu for gpu in candidates if gpu.archive == best.archive]
    names = " ".join(dict.fromkeys(f'"{gpu.name}"' for gpu in served))
    lines = ["hardware.rocm.enable = true;", f"hardware.rocm.gpus = [ {names} ];"]
    if not best.archive:
        lines.append('hardware.rocm.from = "source";')
    if gib := gpu_memory_gib(host, best, demands):
        lines.append(f"hardware.rocm.gpuMemoryGiB = {gib};")

    environment = "services.kyojin.environment" if demands.kyojin else "environment.variables"
    if visible := visible_devices(host, served):
        lines.append(f'{environment}.ROCR_VISIBLE_DEVICES = "{visible}";')
    if demands.kyojin:
        lines += ["services.kyojin.enable = true;", 'services.kyojin.model = "/srv/models/qwen";']
        if demands.model_gb and demands.model_gb < MODULES_MODEL_GB:
            lines.append(f"services.kyojin.modelSizeGB = {math.ceil(demands.model_gb)};")
    return "\n".join(lines)
