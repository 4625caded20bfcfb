"""Runs kernels on each GPU, and compares their results with the CPU's."""

import argparse
import json
import os
import signal
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import outcomes
from emulator import NoEmulator, emulator_environment
from outcomes import Outcome, run_step
from report import NOUNS, GpuResult, Report, StepResult, as_text

# Then a hung step leaves time for the others.
SHARE_OF_ONE_STEP = 1 / 3
EMULATORS_SLOWNESS = 30
LONGEST_SECONDS = 10**6
ASK_THE_DOCTOR = "the doctor, `nix run .#doctor`. It checks the driver, the permissions and the firmware."
READ_THE_KERNELS_LOG = "`sudo dmesg | grep amdgpu`, which shows hangs and faults, and the doctor, `nix run .#doctor`."
BLAME_THE_EMULATOR = "the same on a GPU, since the emulator may be the one that is wrong."


@dataclass
class Run:
    # From with-steps.nix.
    plan: Any
    runs_on: str
    environment: dict[str, str]
    seconds: float
    started: float

    def step(self, command: list[str], environment: dict[str, str]) -> Outcome:
        left = self.started + self.seconds - time.monotonic()
        if left < self.seconds / 20:
            return Outcome("not_run", "the earlier steps took all the time")
        return run_step(command, self.environment | environment, min(left, self.seconds * SHARE_OF_ONE_STEP))

    def advice(self, step: Any, outcome: Outcome) -> str | None:
        if self.runs_on == "fake" and outcome.status == "wrong":
            return None
        if outcome.status == "not_run":
            return "a longer --timeout."
        if self.runs_on == "emulated" and outcome.status != "failed":
            return BLAME_THE_EMULATOR
        if outcome.status == "timed_out":
            return f"a longer --timeout. If it still hangs: {READ_THE_KERNELS_LOG}"
        if "HSA_OVERRIDE_GFX_VERSION" in self.environment:
            return "again without HSA_OVERRIDE_GFX_VERSION, which picks the kernels of another GPU."
        return READ_THE_KERNELS_LOG if outcome.status == "wrong" else str(step["advice"])

    def only(self, gpu: GpuResult) -> dict[str, str]:
        """Hides the other GPUs, some of which a library may lack kernels for. The user's own filter still holds."""
        users = self.environment.get("HIP_VISIBLE_DEVICES") or self.environment.get("CUDA_VISIBLE_DEVICES")
        entry = users.split(",")[gpu.index].strip() if users else str(gpu.index)
        return {"HIP_VISIBLE_DEVICES": entry, "CUDA_VISIBLE_DEVICES": entry}

    def test(self, gpu: GpuResult) -> None:
        if gpu.name not in self.plan["gpus"]:
            skip = Outcome("skipped", f"this build has no kernels for {gpu.name}")
            gpu.steps.append(StepResult.of("all steps", skip, f"`nix run .#{gpu.name}.{self.plan['attribute']}`."))
            return
        for step in self.plan["steps"]:
            if gpu.name in step.get("gpus", [gpu.name]):
                outcome = self.step(step["command"], self.only(gpu))
                gpu.steps.append(StepResult.of(step["name"], outcome, self.advice(step, outcome)))
            else:
                gpu.steps.append(StepResult.of(step["name"], Outcome("skipped", f"it does not support {gpu.name}"), None))


def examine(run: Run, report: Report) -> None:
    listing = run.step(run.plan["listGpus"], {})
    if listing.status != "ok":
        report.problems.append(StepResult.of("finding the GPUs", listing, ASK_THE_DOCTOR))
        return
    rows = [line.split("\t", 2) for line in listing.stdout.splitlines() if line.startswith("GPU\t")]
    for index, (_, target, *name) in enumerate(rows):
        # After the colon come the modes, such as xnack-.
        report.gpus.append(GpuResult(index, target.partition(":")[0], "".join(name) or "no name"))
    with ThreadPoolExecutor(len(rows) + 1) as pool:
        list(pool.map(run.test, report.gpus))

    if not any(gpu.name in run.plan["gpus"] for gpu in report.gpus):
        absent = Outcome("failed", f"there is no {' or '.join(run.plan['gpus'])}")
        report.problems.append(StepResult.of("finding the GPUs", absent, ASK_THE_DOCTOR))


def on_emulator(plan: Any, root: Path | None, work: Path) -> dict[str, str]:
    """The emulator is one GPU: the first of the build's that it knows."""
    if root is None and plan["sdk"] is None:
        raise NoEmulator("The emulator comes with AMD's SDK, and none is pinned for this GPU. Name one with --emulator DIR.")
    if root is None and not Path(plan["sdk"]).exists():
        fetch = f"nix build .#rocmPackages_10-bin.{plan['gpus'][0]}.sdk"
        raise NoEmulator(f"The emulator comes with AMD's SDK, which is not downloaded. Get it with `{fetch}`.")
    reasons = []
    for gpu in plan["gpus"]:
        try:
            return emulator_environment(root or Path(plan["sdk"]), gpu, work)
        except NoEmulator as reason:
            reasons.append(str(reason))
    raise NoEmulator(" ".join(dict.fromkeys(reasons)))


def seconds(text: str) -> float:
    if not 0 < (value := float(text)) <= LONGEST_SECONDS:
        raise argparse.ArgumentTypeError(f"{text} is not between 0 and {LONGEST_SECONDS}")
    return value


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="selftest", description=__doc__)
    parser.add_argument("--plan", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--emulated", action="store_true", help="use no GPU, but the emulator of AMD's SDK")
    parser.add_argument("--emulator", metavar="DIR", type=Path, help="the same with the emulator of another SDK")
    parser.add_argument("--timeout", metavar="SECONDS", type=seconds, help="for the whole test; one step gets a third")
    parser.add_argument("--json", action="store_true", help="print JSON")
    return parser.parse_args()


def stop(number: int, _: object) -> None:
    """The steps have sessions of their own, so the terminal's signals do not reach them."""
    for group in list(outcomes.running):
        outcomes.kill(group)
    os._exit(128 + number)


def main() -> int:
    options = parse_options()
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    plan = json.loads(options.plan.read_text())
    emulates = options.emulated or options.emulator is not None
    # `without-gpu` sets the variable.
    kind = os.environ.get("WITHOUT_GPU", "")
    runs_on = "emulated" if emulates else kind if kind in NOUNS else "hardware"
    limit = options.timeout or plan["seconds"] * (EMULATORS_SLOWNESS if runs_on == "emulated" else 1)

    report = Report(plan["subject"], plan["gpus"], runs_on)
    print(f"Running {len(plan['steps'])} steps on each {NOUNS[runs_on]}, for at most {limit:.0f} s.", file=sys.stderr)
    with tempfile.TemporaryDirectory() as work:
        try:
            environment = os.environ | (on_emulator(plan, options.emulator, Path(work)) if emulates else {})
            examine(Run(plan, runs_on, environment, limit, time.monotonic()), report)
        except NoEmulator as reason:
            report.problems.append(StepResult.of("the emulator", Outcome("failed", str(reason)), None))

    report.ok = not report.problems and all(step.status in ("ok", "skipped") for gpu in report.gpus for step in gpu.steps)
    print(json.dumps(asdict(report), indent=2) if options.json else as_text(report))
    return 0 if report.ok else 1


if __name__ == "__main__":
    sys.exit(main())
