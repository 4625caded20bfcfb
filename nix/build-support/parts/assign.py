"""Which part builds which object.

Every part works this out by itself from the same plan and the same objects, so all agree. The plan
gives only proportions: an outdated one costs balance, and never an object.
"""

from bisect import bisect_right
from itertools import accumulate
from pathlib import PurePath
from typing import Any

from objects import Job


def set_costs(jobs: list[Job], plan: dict[str, Any]) -> None:
    costs, gpus = plan["costs"], plan["gpus"]
    cdna = sum(gpu.startswith("gfx9") for gpu in gpus)
    rdna = len(gpus) - cdna
    for job in jobs:
        keys = (f"{job.target}/{job.file}", f"{job.target}/{PurePath(job.file).name}", job.target, "")
        host_seconds, rdna_seconds, rdna_mib, cdna_seconds, cdna_mib = next(costs[key] for key in keys if key in costs)
        job.seconds = max(host_seconds + rdna * rdna_seconds + cdna * cdna_seconds, 1)
        job.mib = job.planned_mib = max(rdna_mib if rdna else 1, cdna_mib if cdna else 1)


def assign(jobs: list[Job], plan: dict[str, Any]) -> list[list[Job]]:
    """The jobs of each part, in the plan's order of parts."""
    set_costs(jobs, plan)
    by_target: dict[str, list[Job]] = {}
    for job in sorted(jobs, key=lambda job: (-job.mib, job.path)):
        by_target.setdefault(job.target, []).append(job)

    parts: list[list[Job]] = [[] for _ in plan["parts"]]
    unplanned = []
    for target, members in by_target.items():
        if not any(plan["shares"].get(target, [])):
            unplanned += members
            continue
        # The first parts run the fewest jobs, so they get the hungriest objects.
        bounds = list(accumulate(plan["shares"][target]))
        scale = bounds[-1] / sum(job.seconds for job in members)
        for job, end in zip(members, accumulate(job.seconds for job in members)):
            parts[bisect_right(bounds, (end - job.seconds / 2) * scale)].append(job)

    slots: list[int] = [part["jobs"] for part in plan["parts"]]
    loads = [sum(job.seconds for job in part) for part in parts]
    for job in sorted(unplanned, key=lambda job: (-job.seconds, job.path)):
        least = min(range(len(parts)), key=lambda index: (loads[index] + job.seconds) / slots[index])
        parts[least].append(job)
        loads[least] += job.seconds
    return parts
