"""The self-test's report. docs/selftest.md lists its fields."""

import os
import platform
import re
import textwrap
from dataclasses import dataclass, field

from outcomes import Outcome, Status

# Those that change which GPU, kernels or libraries are taken. No other goes into a report that is made public.
SETTINGS = re.compile(
    r"(ROCR|HIP|CUDA)_VISIBLE_DEVICES|GPU_DEVICE_ORDINAL|HSA_(OVERRIDE_GFX_VERSION|XNACK|ENABLE_SDMA)"
    r"|LD_(LIBRARY_PATH|PRELOAD)"
    r"|(HIP_)?DEVICE_LIB_PATH|(ROCM|HIP|LLVM)_PATH|(ROCBLAS|HIPBLASLT)_TENSILE_LIBPATH|ROCM_KPACK_\w+"
)
SHOWN_LINES = 12
# What one device of each kind is called.
NOUNS = {"hardware": "GPU", "emulated": "emulated GPU", "fake": "fake GPU"}


@dataclass
class StepResult:
    name: str
    status: Status
    found: str
    seconds: float
    advice: str | None
    output: str

    @classmethod
    def of(cls, name: str, outcome: Outcome, advice: str | None) -> "StepResult":
        if outcome.status == "ok":
            return cls(name, outcome.status, outcome.found, outcome.seconds, None, "")
        printed = f"{outcome.stderr}\n{outcome.stdout}".splitlines()
        lines = [line for line in printed if line.strip() and line != outcome.found]
        output = "\n".join(textwrap.shorten(line, 300) for line in lines[-SHOWN_LINES:])
        return cls(name, outcome.status, outcome.found, outcome.seconds, advice, output)


@dataclass
class GpuResult:
    index: int
    name: str
    marketing_name: str
    steps: list[StepResult] = field(default_factory=list)


def settings() -> dict[str, str]:
    return {name: value for name, value in sorted(os.environ.items()) if SETTINGS.fullmatch(name)}


@dataclass
class Report:
    subject: str
    built_for: list[str]
    runs_on: str
    ok: bool = False
    linux: str = platform.release()
    environment: dict[str, str] = field(default_factory=settings)
    # What stopped the test before any step.
    problems: list[StepResult] = field(default_factory=list)
    gpus: list[GpuResult] = field(default_factory=list)


def step_lines(step: StepResult) -> list[str]:
    status = step.status if step.status in ("ok", "skipped") else step.status.replace("_", " ").upper()
    details = [f"| {line}" for line in step.output.splitlines()] + ([f"Try: {step.advice}"] if step.advice else [])
    return [f"{status:10}{step.name}: {step.found}", *(f"{'':10}{line}" for line in details)]


def verdict(report: Report) -> str:
    if report.runs_on == "fake":
        return "A fake GPU computes nothing, so its values are wrong."
    if not report.ok:
        return "The self-test failed. Paste all of this into a bug report."
    if report.runs_on == "emulated":
        return "All values are right on the emulator. No GPU was tested."
    return "All values are right."


def as_text(report: Report) -> str:
    lines = [f"Self-test of {report.subject}, built for {', '.join(report.built_for)}", f"Linux {report.linux}"]
    lines += [f"{name}={value}" for name, value in report.environment.items()]
    for problem in report.problems:
        lines += ["", *step_lines(problem)]
    for gpu in report.gpus:
        lines += ["", f"{NOUNS[report.runs_on]} {gpu.index}: {gpu.name}, {gpu.marketing_name}"]
        lines += [line for step in gpu.steps for line in step_lines(step)]
    return "\n".join([*lines, "", verdict(report)])
