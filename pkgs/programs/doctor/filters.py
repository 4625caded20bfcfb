"""What the exported variables that hide GPUs leave, read as ROCr and clr read them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from host import Gpu

ROCR, HIP, CUDA, OPENCL = "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"


@dataclass
class Filter:
    variable: str
    value: str
    leaves: list[Gpu]
    # Why it means nothing to a HIP program.
    ignored_because: str | None = None


def rocr_entry(entry: str, gpus: list[Gpu]) -> Gpu | None:
    if entry.startswith("GPU-") and entry != "GPU-":
        fitting = [gpu for gpu in gpus if gpu.uuid and gpu.uuid.upper().startswith(entry)]
        return fitting[0] if len(fitting) == 1 else None
    # The forms that strtol takes.
    for pattern, base in ((r"\+?0X[0-9A-F]+", 16), (r"\+?0[0-7]*|-0+", 8), (r"\+?[1-9][0-9]{0,9}", 10)):
        if re.fullmatch(pattern, entry) and int(entry, base) < len(gpus):
            return gpus[int(entry, base)]
    return None


def left_by_rocr(value: str, gpus: list[Gpu]) -> list[Gpu]:
    """After RvdFilter in amd_filter_device.cpp: a wrong or repeated entry ends the list."""
    left: list[Gpu] = []
    for entry in value.upper().removesuffix(",").split(",")[: len(gpus)]:
        # ROCr throws at an empty entry, and does not start.
        if not entry.strip():
            return []
        if (gpu := rocr_entry(entry.strip(), gpus)) is None or gpu in left:
            break
        left.append(gpu)
    return left


def clr_entry(entry: str, gpus: list[Gpu]) -> Gpu | None:
    if "GPU-" in entry:
        return next((gpu for gpu in gpus if entry in (gpu.uuid or "GPU-XX")), None)
    return next((gpu for index, gpu in enumerate(gpus) if entry == str(index)), None)


def left_by_clr(value: str, gpus: list[Gpu]) -> list[Gpu]:
    """After Device::init in rocdevice.cpp: a wrong entry ends the list, and a repeated one is skipped."""
    quoted = re.fullmatch(r' *"(.+)" *', value)
    left: list[Gpu] = []
    # An empty value is wrong too, since flags.cpp makes a space of it.
    for entry in (quoted[1] if quoted else value).split(","):
        if (gpu := clr_entry(entry, gpus)) is None:
            break
        if gpu not in left:
            left.append(gpu)
    return left


def read_filters(environment: Mapping[str, str], gpus: list[Gpu]) -> list[Filter]:
    """In the order in which they apply: clr counts within what ROCr leaves."""
    filters = []
    if ROCR in environment:
        gpus = left_by_rocr(environment[ROCR], gpus)
        filters.append(Filter(ROCR, environment[ROCR], gpus))
    reasons = {
        HIP: None,
        CUDA: f"HIP ignores it beside {HIP}." if HIP in environment else None,
        OPENCL: "Only OpenCL programs obey it.",
    }
    for variable, ignored_because in reasons.items():
        if (value := environment.get(variable)) is not None:
            filters.append(Filter(variable, value, left_by_clr(value, gpus), ignored_because))
    return filters


def obeyed(filters: list[Filter]) -> list[Filter]:
    return [each for each in filters if not each.ignored_because]
