"""Which of a host's GPUs will compute."""

import math
from dataclasses import dataclass

from filters import Filter, obeyed
from host import GIB, Gpu, Host

STRIX_HALO = "gfx1151"
# For the context, and the runtime's own buffers.
MARGIN = 1.1

# GPUs over which one program spreads a model.
Group = list[Gpu]


@dataclass
class Demands:
    kyojin: bool
    model_gb: float | None

    def model_gib(self) -> int:
        return math.ceil((self.model_gb or 0) * 1e9 * MARGIN / GIB)

    def accepts(self, gpu: Gpu) -> bool:
        return gpu.name == STRIX_HALO if self.kyojin else gpu.has_scope


@dataclass
class Plan:
    # The best first.
    groups: list[Group]
    # Small integrated GPUs beside a larger one.
    left_out: list[Gpu]
    filters: list[Filter]

    @property
    def best(self) -> Group:
        return self.groups[0] if self.groups else []

    def hiding(self, gpu: Gpu) -> str | None:
        return next((each.variable for each in obeyed(self.filters) if gpu not in each.leaves), None)


def names(gpus: list[Gpu]) -> list[str]:
    return list(dict.fromkeys(gpu.name for gpu in gpus))


def has_binaries(group: Group) -> bool:
    return all(gpu.archive for gpu in group)


def addressable_bytes(group: Group) -> int:
    # ROCm allocates from one of a GPU's two pools, so they do not add up. A discrete GPU uses only its own.
    return sum(max(gpu.vram_bytes or 0, (gpu.gtt_bytes or 0) if gpu.integrated else 0) for gpu in group)


def attainable_bytes(host: Host, group: Group) -> int:
    """What it could address with the best settings. The frame buffer's memory comes back once that is small."""
    if group[0].integrated and host.installed_bytes:
        return host.installed_bytes + (group[0].vram_bytes or 0)
    return addressable_bytes(group)


def possible_groups(gpus: list[Gpu]) -> list[Group]:
    """Cards come before an integrated GPU, and AMD's binaries before hours of compiling."""
    # llama.cpp splits a model over all cards, and takes an integrated GPU only if it sees no card.
    cards = [gpu for gpu in gpus if not gpu.integrated]
    shipped = [gpu for gpu in cards if gpu.archive]
    groups = [shipped, *([gpu] for gpu in gpus if gpu.integrated), cards if cards != shipped else []]
    return [group for group in groups if group]


def for_the_model(host: Host, groups: list[Group], demands: Demands) -> list[Group]:
    """Those that hold it, or else the one that comes closest."""
    holding = [group for group in groups if addressable_bytes(group) >= demands.model_gib() * GIB]
    return holding or sorted(groups, key=lambda group: -attainable_bytes(host, group))[:1]


def make_plan(host: Host, demands: Demands, filters: list[Filter]) -> Plan:
    usable = list(filter(demands.accepts, host.reachable))
    chosen = [gpu for gpu in host.reachable if gpu in obeyed(filters)[-1].leaves] if obeyed(filters) else []
    # Filters that leave nothing usable must go, so the plan is then for the host without them.
    usable = [gpu for gpu in usable if gpu in chosen] or usable
    computing = [gpu for gpu in usable if not gpu.small_integrated] or usable
    groups = possible_groups(computing)
    # Beside the user's filter a program hides nothing, so it needs kernels for all that is left.
    groups = [chosen] if chosen in groups else for_the_model(host, groups, demands)
    return Plan(groups, [gpu for gpu in usable if gpu not in computing], filters)
