"""Builds one part of a configured cmake project. Run it in the build directory."""

import argparse
import csv
import json
import os
import shutil
from pathlib import Path

from assign import assign
from compiler import Ending
from objects import Job, generate_sources, read_jobs
from schedule import Scheduler, log

COLUMNS = ["target", "object", "cpu_seconds", "peak_mib", "object_bytes", "gpu_targets", "gpus", "complete"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plan", type=Path, required=True, help="JSON with parts, shares, costs and gpus")
    parser.add_argument("--part", required=True)
    parser.add_argument("--cores", type=int, required=True, help="0 for all")
    parser.add_argument("--memory-mib", type=int, required=True)
    parser.add_argument("--objects", type=Path, required=True, help="the directory that gets the objects")
    parser.add_argument("--records", type=Path, required=True, help="the CSV file that gets the measurements")
    options = parser.parse_args()

    plan = json.loads(options.plan.read_text())
    index = [part["name"] for part in plan["parts"]].index(options.part)
    every = read_jobs()
    own = assign(every, plan)[index]
    # Memory decides how many run. The plan's job count is for its hungriest object, so more may fit.
    slots = options.cores or os.cpu_count() or 1
    log(f"{options.part}: {len(own)} of {len(every)} objects, on {slots} cores within {options.memory_mib} MiB")
    generate_sources(own, every)

    options.objects.mkdir(parents=True, exist_ok=True)
    with options.records.open("w", newline="", buffering=1) as file:
        records = csv.writer(file, lineterminator="\n")
        records.writerow(COLUMNS)

        def record(job: Job, ending: Ending) -> None:
            size = os.path.getsize(job.path) if ending.succeeded else ""
            figures = [f"{ending.cpu_seconds:.1f}", ending.peak_mib, size, len(plan["gpus"]) or 1, " ".join(plan["gpus"])]
            records.writerow([job.target, job.path, *figures, str(ending.succeeded).lower()])

        Scheduler(list(own), slots, options.memory_mib, record).run()

    for job in own:
        (options.objects / job.path).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(job.path, options.objects / job.path)
    log(f"{options.part}: done")


if __name__ == "__main__":
    main()
