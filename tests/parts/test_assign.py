import json
import random
import unittest
from pathlib import Path

from assign import assign
from objects import Job

STORED = json.loads((Path(__file__).parents[2] / "pkgs/rocm/composable_kernel/plan.json").read_text())


def jobs_of(counts):
    return [
        Job(f"d/CMakeFiles/{target}.dir/{index}.o", target, ".", [])
        for target, count in counts.items()
        for index in range(count)
    ]


def paths(parts):
    return [sorted(job.path for job in part) for part in parts]


class Assign(unittest.TestCase):
    def test_whatever_the_source_holds_each_object_is_in_one_part(self):
        chance = random.Random(1)
        for stored in STORED["plans"]:
            plan = stored | {"costs": STORED["costs"]}
            targets = [target for target in plan["shares"] if chance.random() < 0.8] + ["new_a", "new_b"]
            jobs = jobs_of({target: chance.randrange(60) for target in targets})
            parts = paths(assign(jobs, plan))
            self.assertEqual(sorted(sum(parts, [])), sorted(job.path for job in jobs))
            chance.shuffle(jobs)
            self.assertEqual(paths(assign(jobs, plan)), parts)

    def test_with_the_objects_that_were_planned_the_parts_are_balanced(self):
        for stored in STORED["plans"]:
            costs = STORED["costs"]
            # mha and a few others are built for only some GPUs, which the count below does not know.
            if stored["build"] == "default" and stored["gpu_count"] > 0:
                scale = stored["gpu_count"]
                counts = {name: round(sum(shares) / costs[name][0] / scale) for name, shares in stored["shares"].items()}
                for part, jobs in zip(stored["parts"], assign(jobs_of(counts), stored | {"costs": costs})):
                    seconds = sum(job.seconds for job in jobs) * scale / part["jobs"]
                    self.assertAlmostEqual(seconds / part["seconds"], 1, delta=0.2)

    def test_a_new_target_is_spread_by_job_count(self):
        plan = {"parts": [{"jobs": 1}, {"jobs": 3}], "shares": {}, "costs": {"": [10, 100]}}
        self.assertEqual([len(part) for part in assign(jobs_of({"new": 40}), plan)], [10, 30])
