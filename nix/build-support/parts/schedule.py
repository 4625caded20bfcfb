"""Runs a part's compiles within its memory."""

import random
import signal
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import memory
from compiler import Compile, Ending
from objects import Job

TICK_SECONDS = 0.1
# After this many kills, the compile is taken to be too large for the machine.
MAX_KILLS = 8
LONGEST_PAUSE_SECONDS = 900
# After a kill, the budget falls to this share of what was in use.
BUDGET_AFTER_KILL = 0.75


def log(text: str) -> None:
    print(text, flush=True)


@dataclass
class Scheduler:
    waiting: list[Job]
    slots: int
    budget_mib: float
    record: Callable[[Job, Ending], None]
    available_mib: Callable[[], float] = memory.available
    report_seconds: float = 60
    # How long an idle part waits for memory that others hold, before it tries anyway.
    patience_seconds: float = 120
    running: list[Compile] = field(default_factory=list)
    finished: int = 0
    paused_until: float = 0
    last_busy: float = field(default_factory=time.monotonic)
    is_starved: bool = False
    is_stopped: bool = False
    unexplained: set[str] = field(default_factory=set)

    def run(self) -> None:
        self.waiting.sort(key=lambda job: -job.seconds)
        next_report = time.monotonic() + self.report_seconds
        earlier_handler = signal.signal(signal.SIGTERM, self.stop)
        try:
            while self.waiting or self.running:
                if self.is_stopped:
                    raise SystemExit("stopped by SIGTERM")
                self.collect()
                self.measure()
                while job := self.next_job():
                    self.waiting.remove(job)
                    self.running.append(Compile(job))
                if time.monotonic() >= next_report:
                    self.report()
                    next_report = time.monotonic() + self.report_seconds
                time.sleep(TICK_SECONDS)
        finally:
            for compile in self.running:
                compile.kill()
            signal.signal(signal.SIGTERM, earlier_handler)

    def stop(self, *_: object) -> None:
        """Only takes note, since a compile may be starting that is not yet listed."""
        self.is_stopped = True

    def measure(self) -> None:
        trees = memory.process_trees([compile.process.pid for compile in self.running])
        for compile in self.running:
            compile.resident_mib = sum(trees[compile.process.pid].values())
            self.last_busy = time.monotonic()

    def next_job(self) -> Job | None:
        if not self.waiting or len(self.running) >= self.slots or time.monotonic() < self.paused_until:
            return None
        retry = next((job for job in self.waiting if job.kills), None)
        if self.running and (retry or any(compile.job.kills for compile in self.running)):
            return None
        # A compile that has not reached its peak will still take the rest.
        claimed = sum(max(compile.job.mib, compile.resident_mib) for compile in self.running)
        free = self.available_mib() - (claimed - sum(compile.resident_mib for compile in self.running))
        if self.running:
            return next((job for job in self.waiting if job.mib <= min(free, self.budget_mib - claimed)), None)

        # Alone, a compile may exceed the budget: there is no other way to build it.
        candidates = [retry] if retry else self.waiting
        if fitting := next((job for job in candidates if job.mib <= free), None):
            self.is_starved = False
            return fitting
        if not self.is_starved and time.monotonic() - self.last_busy >= self.patience_seconds:
            log(f"only {free:.0f} MiB are available, which is less than expected of any compile; going on one by one")
            self.is_starved = True
        return candidates[0] if self.is_starved else None

    def collect(self) -> None:
        company, in_use = len(self.running), sum(compile.resident_mib for compile in self.running)
        for compile in list(self.running):
            if (ending := compile.poll()) is None:
                continue
            self.running.remove(compile)
            job = compile.job
            if ending.is_unexplained:
                # One more try, since a killer outside the kernel leaves no trace.
                if job.path in self.unexplained:
                    raise SystemExit(f"{ending.output}\ncompiling {job.path} exited with 0 twice, and wrote no object")
                self.unexplained.add(job.path)
            elif not ending.succeeded and not ending.out_of_memory:
                raise SystemExit(f"{ending.output}\ncompiling {job.path} failed")
            self.record(job, ending)
            # Where the plan was too low for one object, it probably is for its relatives.
            for other in self.waiting:
                if other.target == job.target:
                    other.mib = max(other.mib, other.planned_mib + ending.peak_mib - job.planned_mib)
            if ending.succeeded:
                self.finished += 1
            else:
                self.retry(job, ending, company, in_use)

    def retry(self, job: Job, ending: Ending, company: int, in_use_mib: float) -> None:
        job.kills += 1
        job.mib = max(job.mib, ending.peak_mib)
        if job.kills >= MAX_KILLS:
            raise SystemExit(
                f"{ending.output}\n{job.path} was killed {job.kills} times, also alone; it needs over {ending.peak_mib} MiB"
            )
        # The kill is the only sign of a limit that cannot be read.
        self.budget_mib = min(self.budget_mib, BUDGET_AFTER_KILL * max(in_use_mib, ending.peak_mib))
        if company == 1:
            # Another build has the memory. By chance, so that two parts do not meet again.
            pause = min(ending.wall_seconds * 2**job.kills, LONGEST_PAUSE_SECONDS) * random.uniform(0.5, 1)
            self.paused_until = time.monotonic() + pause
        cause = "wrote no object, and may have run" if ending.is_unexplained else "ran"
        log(f"{ending.output}{job.path} {cause} out of memory at {ending.peak_mib} MiB; it will be retried alone")
        self.waiting.insert(0, job)

    def report(self) -> None:
        in_use = sum(compile.resident_mib for compile in self.running)
        log(
            f"{self.finished} done, {len(self.running)} running, {len(self.waiting)} waiting; "
            f"{in_use:.0f} MiB in use of {self.budget_mib:.0f}, {self.available_mib():.0f} available"
        )
