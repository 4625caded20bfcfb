import contextlib
import io
import itertools
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import memory
import schedule
from objects import Job


class InFolder(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.enterContext(contextlib.chdir(self.folder))
        self.log = self.enterContext(contextlib.redirect_stdout(io.StringIO()))


class Schedule(InFolder):
    def run_jobs(self, scripts, mib=100, budget=10_000, available=lambda: 10_000, **settings):
        """Returns the name of each compile that started, with how many then ran."""
        paths = {f"CMakeFiles/t.dir/{name}": script for name, script in scripts.items()}
        jobs = [Job(path, "t", ".", ["sh", "-c", f"{script}; touch {path}"], mib=mib) for path, script in paths.items()]
        self.records, starts = [], []
        scheduler = schedule.Scheduler(jobs, 4, budget, lambda *record: self.records.append(record), available, **settings)
        start = schedule.Compile

        def watched(job):
            starts.append((job.file, len(scheduler.running) + 1))
            return start(job)

        with mock.patch.object(schedule, "Compile", watched):
            scheduler.run()
        return starts

    def most_at_once(self, **settings):
        return max(count for _, count in self.run_jobs({name: "true" for name in "abcdef"}, **settings))

    def test_cores_budget_and_available_memory_each_limit_the_jobs(self):
        self.assertEqual(self.most_at_once(), 4)
        self.assertEqual(self.most_at_once(budget=350), 3)
        self.assertEqual(self.most_at_once(available=lambda: 250), 2)
        self.assertEqual(self.most_at_once(budget=50), 1)

    def test_it_waits_for_memory_that_others_hold(self):
        readings = iter([0, 0, 0])
        self.assertEqual(self.most_at_once(available=lambda: next(readings, 10_000)), 4)

    def test_it_does_not_wait_for_ever_and_says_so(self):
        self.assertEqual(self.most_at_once(available=lambda: 0, patience_seconds=0, report_seconds=0), 1)
        self.assertIn("going on one by one", self.log.getvalue())
        self.assertIn("6 done, 0 running, 0 waiting", self.log.getvalue())

    def test_a_killed_compile_is_retried_alone(self):
        words = ["clang: unable to execute command: Killed", "clang: error: posix_spawn failed: Cannot allocate memory"]
        for index, death in enumerate(["kill -9 $$", "exit 0", *(f"echo {line}; exit 1" for line in words)]):
            once = f"if mkdir mark{index} 2>&-; then {death}; fi"
            starts = self.run_jobs({"a": once} | {name: "sleep 0.3" for name in "bcde"})
            self.assertEqual(starts[4:], [("a", 1), ("e", 1)])
            self.assertEqual([ending.succeeded for job, ending in self.records if job.file == "a"], [False, True])

    def test_a_compile_that_never_fits_is_named(self):
        with mock.patch.object(schedule, "LONGEST_PAUSE_SECONDS", 0):
            with self.assertRaisesRegex(SystemExit, "t.dir/a was killed 8 times"):
                self.run_jobs({"a": "kill -9 $$"})

    def test_an_error_stops_the_part_and_only_then_is_output_shown(self):
        self.run_jobs({"a": "yes warning | head -n 100000"})
        self.assertEqual(self.log.getvalue(), "")
        with self.assertRaisesRegex(SystemExit, "(?s)^first error.*last words.*t.dir/a failed") as caught:
            self.run_jobs({"a": "echo first error; yes | head -n 900000; echo last words; exit 1", "b": "sleep 1000"})
        self.assertLess(len(str(caught.exception)), 40_000)

    def test_a_compile_without_an_object_gets_one_more_try_unless_the_kernel_killed(self):
        self.enterContext(mock.patch.object(schedule, "LONGEST_PAUSE_SECONDS", 0))
        for kills, verdict in [(itertools.repeat(0), "wrote no object"), (itertools.count(), "killed 8 times")]:
            with mock.patch.object(memory, "kills", kills.__next__, create=True):
                with self.assertRaisesRegex(SystemExit, f"(?s)^its words.*{verdict}"):
                    self.run_jobs({"a": "echo its words; exit 0"})

    def test_an_error_that_quotes_words_about_memory_is_an_error(self):
        for words in [
            "a.cpp:3:1: error: static assertion failed, Cannot allocate memory here",
            '    3 | puts("virtual memory exhausted");',
            'error: unknown name in "Cannot allocate memory"',
        ]:
            with self.assertRaisesRegex(SystemExit, "(?s)memory.*t.dir/a failed"):
                self.run_jobs({"a": f"echo '{words}'; exit 1"})
            self.assertEqual(self.records, [])

    def test_sigterm_ends_the_compiles(self):
        with self.assertRaisesRegex(SystemExit, "SIGTERM"):
            self.run_jobs({"a": "echo $$ >pid; kill $PPID; sleep 20"})
        self.assertFalse(Path("/proc", Path("pid").read_text().strip()).exists())

    def test_the_peak_of_a_child_process_is_recorded(self):
        self.run_jobs({"a": "python3 -c 'b\"x\" * (200 << 20)'; true"})
        self.assertGreaterEqual(self.records[0][1].peak_mib, 200)


class Available(InFolder):
    def write(self, path, text):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(str(text))

    def test_the_tightest_of_the_machine_and_the_cgroups_counts(self):
        self.write("proc/meminfo", "MemTotal: 9999999 kB\nMemAvailable: 4096000 kB\n")
        self.write("proc/self/cgroup", "4:memory:/old\n0::/outer/inner\n")
        self.assertEqual(memory.available(self.folder), 4000)
        self.write("sys/fs/cgroup/outer/inner/memory.max", "max\n")
        self.write("sys/fs/cgroup/outer/memory.max", 1000 << 20)
        self.write("sys/fs/cgroup/outer/memory.current", 600 << 20)
        self.write("sys/fs/cgroup/outer/memory.stat", f"anon 1\ninactive_file {100 << 20}\n")
        self.assertEqual(memory.available(self.folder), 500)
        self.write("sys/fs/cgroup/memory/old/memory.limit_in_bytes", 300 << 20)
        self.write("sys/fs/cgroup/memory/old/memory.usage_in_bytes", 0)
        self.assertEqual(memory.available(self.folder), 300)
