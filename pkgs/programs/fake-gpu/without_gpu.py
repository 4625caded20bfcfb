"""Runs a command on fake GPUs, which take kernels and compute nothing, or on an emulated GPU."""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from emulator import NoEmulator, emulator_environment
from topology import MAX_GPUS, table_rows, write_topology


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="without-gpu", description=__doc__)
    parser.add_argument("--driver", required=True, help=argparse.SUPPRESS)
    parser.add_argument(
        "--gpu", dest="gpus", metavar="GPU", action="append", required=True, choices=table_rows(),
        help="such as gfx1151; give it again for each further GPU",
    )
    kinds = parser.add_mutually_exclusive_group()
    kinds.add_argument("--dispatches", metavar="FILE", type=Path, help="list there each kernel that a fake GPU takes")
    kinds.add_argument("--emulator", metavar="DIR", type=Path, help="compute on the emulator in that SDK")
    parser.add_argument("command", metavar="COMMAND", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    if options.command[:1] == ["--"]:
        del options.command[0]
    if not options.command:
        parser.error("name a command")
    if options.emulator and len(options.gpus) > 1:
        parser.error("only one GPU can be emulated")
    if len(options.gpus) > MAX_GPUS:
        parser.error(f"there can be at most {MAX_GPUS} fake GPUs")
    return options


def fake_environment(options: argparse.Namespace, work: Path) -> dict[str, str]:
    write_topology(work, options.gpus)
    environment = {
        "WITHOUT_GPU": "fake",
        "LD_PRELOAD": options.driver,
        "FAKE_GPU": str(work),
        # It has no copy engines, and no tables for the layout of images.
        "HSA_ENABLE_SDMA": "0",
        "HSA_DISABLE_IMAGE": "1",
    }
    if options.dispatches:
        options.dispatches.write_text("")
        environment["FAKE_GPU_DISPATCHES"] = str(options.dispatches.absolute())
    return environment


def run(command: list[str], environment: dict[str, str]) -> int:
    environment["LD_PRELOAD"] = " ".join([environment["LD_PRELOAD"], *os.environ.get("LD_PRELOAD", "").split()])
    child = subprocess.Popen(command, env=os.environ | environment)
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: child.send_signal(number))
    status = child.wait()
    # As a shell reports a signal.
    return status if status >= 0 else 128 - status


def main() -> int:
    options = parse_options()
    with tempfile.TemporaryDirectory(prefix="without-gpu-") as work:
        try:
            if options.emulator:
                return run(options.command, emulator_environment(options.emulator, options.gpus[0], Path(work)))
            return run(options.command, fake_environment(options, Path(work)))
        except (NoEmulator, OSError) as error:
            sys.exit(f"without-gpu: {error}")


if __name__ == "__main__":
    sys.exit(main())
