import csv
import json
import random
import unittest
from pathlib import Path

from assign import assign
from objects import Job

ROOT = Path(__file__).parents[2]
STORED = json.loads((ROOT / "pkgs/rocm/composable_kernel/plan.json").read_text())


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
            plan = stored | {"costs": STORED["costs"], "gpus": stored["for"][0].split()}
            targets = [target for target in plan["shares"] if chance.random() < 0.8] + ["new_a", "new_b"]
            jobs = jobs_of({target: chance.randrange(60) for target in targets})
            parts = paths(assign(jobs, plan))
            self.assertEqual(sorted(sum(parts, [])), sorted(job.path for job in jobs))
            chance.shuffle(jobs)
            self.assertEqual(paths(assign(jobs, plan)), parts)

    def test_with_the_objects_that_were_planned_the_parts_are_balanced_and_fit(self):
        stored = next(plan for plan in STORED["plans"] if plan["build"] == "default" and "gfx1151" in plan["for"])
        with (ROOT / "src/ck/data/objects.csv").open() as file:
            rows = [row for row in csv.DictReader(file) if row["target"] in stored["shares"]]
        rows = [row for row in rows if row["only_for"] in ("", "gfx1")]
        jobs = [Job(f"d/CMakeFiles/{row['target']}.dir/xdl/{row['object']}", row["target"], ".", []) for row in rows]
        for part, own in zip(stored["parts"], assign(jobs, stored | {"costs": STORED["costs"], "gpus": ["gfx1151"]})):
            self.assertLessEqual(sum(job.seconds for job in own) / part["jobs"], 1.1 * part["seconds"])
            self.assertLessEqual(max(job.mib for job in own) * part["jobs"], part["memory_mib"])

    def test_the_host_counts_once_and_each_gpu_by_its_kind(self):
        plan = {"parts": [{"jobs": 1}], "shares": {}, "costs": {"": [1, 10, 100, 1000, 900]}}
        for gpus, cost in [(["gfx1100", "gfx1151"], (21, 100)), (["gfx942", "gfx11-generic"], (1011, 900))]:
            [[job]] = assign(jobs_of({"new": 1}), plan | {"gpus": gpus})
            self.assertEqual((job.seconds, job.mib), cost)

    def test_a_new_target_is_spread_by_job_count(self):
        plan = {"parts": [{"jobs": 1}, {"jobs": 3}], "shares": {}, "costs": {"": [0, 10, 100, 10, 100]}, "gpus": ["gfx942"]}
        self.assertEqual([len(part) for part in assign(jobs_of({"new": 40}), plan)], [10, 30])
