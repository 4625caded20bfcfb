"""The commands and the NixOS settings for a host."""

import math
import os
import re
import shlex

from host import GIB, Gpu, Host
from plan import STRIX_HALO, Demands, Group, Plan, attainable_bytes, has_binaries, names

# The limit reserves nothing, so it only has to leave the system enough to go on.
KEPT_GIB = 8
# With less memory, the driver's default of one half stays unless a model needs more.
SHARING_FROM_GIB = 48
# The default of services.kyojin.modelSizeGB.
MODULES_MODEL_GB = 95


def nix_string(text: str) -> str:
    return '"' + re.sub(r'["\\]|\$(?=\{)', r"\\\g<0>", text) + '"'


def nix_names(gpus: list[Gpu]) -> str:
    return f"[ {' '.join(map(nix_string, names(gpus)))} ]"


def flake_expression(flake: str) -> str:
    if flake == ".":
        return "builtins.getFlake (toString ./.)"
    # getFlake takes no relative path.
    absolute = re.sub(r"^(path:|git\+file:|)(\.[^?]*)", lambda parts: parts[1] + os.path.abspath(parts[2]), flake)
    return f"builtins.getFlake {nix_string(absolute)}"


def programs(group: Group, demands: Demands) -> list[str]:
    if demands.kyojin:
        return ["kyojin"]
    if not has_binaries(group):
        return ["llama-cpp-from-source"]
    return ["llama-cpp", "kyojin"] if names(group) == [STRIX_HALO] else ["llama-cpp"]


def run_line(group: Group, flake: str, program: str) -> str:
    """It needs no filter: a program hides the GPUs that it has no kernels for."""
    if len(names(group)) == 1:
        return f"nix run {shlex.quote(flake)}#{group[0].name}.{program}"
    expression = f"({flake_expression(flake)}).legacyPackages.x86_64-linux.forGpuTargets {nix_names(group)}"
    return f"nix run --impure --expr {shlex.quote(expression)} {program}"


def selftests(plan: Plan, flake: str) -> list[str]:
    lines = [run_line(group, flake, "selftest" if has_binaries(group) else "selftest-from-source") for group in plan.groups]
    return list(dict.fromkeys(lines))


def commands(plan: Plan, demands: Demands, flake: str) -> list[str]:
    lines = [
        f"{run_line(group, flake, program)} -- --model {'DIR' if program == 'kyojin' else 'FILE.gguf'}"
        for group in plan.groups
        for program in programs(group, demands)
    ]
    return list(dict.fromkeys(lines))


def gpu_memory_gib(host: Host, gpu: Gpu, demands: Demands) -> int | None:
    total_gib, needed = attainable_bytes(host, [gpu]) / GIB, demands.model_gib()
    # Under a limit above the frame buffer's size, the driver takes the system's memory instead, of which little is left.
    if not host.installed_bytes or (gpu.vram_bytes or 0) >= max(needed * GIB, host.installed_bytes):
        return None
    share = int(total_gib) - KEPT_GIB if total_gib >= SHARING_FROM_GIB else None
    return needed if (share or total_gib / 2) < needed <= total_gib else share


def served_gpus(plan: Plan, demands: Demands) -> list[Gpu]:
    # llama.cpp would take a card beside the integrated GPU that holds the model.
    if demands.model_gb:
        return plan.best
    return [gpu for group in plan.groups if has_binaries(group) == has_binaries(plan.best) for gpu in group]


def nixos_settings(host: Host, plan: Plan, demands: Demands) -> str | None:
    if not (served := served_gpus(plan, demands)):
        return None
    lines = ["hardware.rocm.enable = true;", f"hardware.rocm.gpus = {nix_names(served)};"]
    if not has_binaries(served):
        lines.append('hardware.rocm.from = "source";')
    integrated = next((gpu for gpu in served if gpu.integrated), None)
    if integrated and (gib := gpu_memory_gib(host, integrated, demands)):
        lines.append(f"hardware.rocm.gpuMemoryGiB = {gib};")
    # The module refuses a model that the machine cannot hold.
    if demands.kyojin and demands.model_gib() * GIB <= attainable_bytes(host, plan.best):
        lines += ["services.kyojin.enable = true;", 'services.kyojin.model = "/srv/models/qwen";']
        if demands.model_gb is not None and demands.model_gb < MODULES_MODEL_GB:
            lines.append(f"services.kyojin.modelSizeGB = {math.ceil(demands.model_gb) or 1};")
    return "\n".join(lines)
