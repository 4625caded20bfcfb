"""One running compile, and how it ended."""

import contextlib
import os
import re
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import memory
from objects import Job

# The kernel kills the compiler proper, and its driver then reports that in words.
OUT_OF_MEMORY = re.compile(
    r"unable to execute command: Killed|Killed signal terminated|LLVM ERROR: out of memory"
    r"|out of memory allocating|virtual memory exhausted|instance of 'std::bad_alloc'|: Cannot allocate memory$",
    re.MULTILINE,
)
# An error at a place in the source. It, and the lines that it quotes, may hold any words.
SOURCE_ERROR = re.compile(r"^\S+:\d+(:\d+)?: (fatal )?error: (?!.*: Cannot allocate memory$)", re.MULTILINE)
QUOTED_SOURCE = re.compile(r"^ *\d* \| .*", re.MULTILINE)
OUTPUT_KEPT_BYTES = 16384


@dataclass
class Ending:
    succeeded: bool
    out_of_memory: bool
    # It exited with 0, wrote no object, and nothing shows why.
    is_unexplained: bool
    cpu_seconds: float
    wall_seconds: float
    peak_mib: int
    output: str


class Compile:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.resident_mib = 0.0
        self.started = time.monotonic()
        self.earlier_kills = memory.kills()
        self.output = tempfile.TemporaryFile()
        Path(job.path).parent.mkdir(parents=True, exist_ok=True)
        Path(job.path).unlink(missing_ok=True)
        self.process = subprocess.Popen(
            job.arguments, cwd=job.directory, stdin=subprocess.DEVNULL, stdout=self.output, stderr=self.output
        )
        # If memory runs out, a compile should go, since it can be repeated.
        with contextlib.suppress(OSError):
            Path(f"/proc/{self.process.pid}/oom_score_adj").write_text("1000")

    def poll(self) -> Ending | None:
        pid, status, usage = os.wait4(self.process.pid, os.WNOHANG)
        if pid == 0:
            return None
        code = self.process.returncode = os.waitstatus_to_exitcode(status)
        output = self.read_output()
        succeeded = code == 0 and os.path.exists(self.job.path)
        may_be_memory = not succeeded and not SOURCE_ERROR.search(output)
        killed = (
            code in (-signal.SIGKILL, 128 + signal.SIGKILL)
            or OUT_OF_MEMORY.search(QUOTED_SOURCE.sub("", output)) is not None
            # hipcc exits with 0 when the clang that it started is killed.
            or (code == 0 and memory.kills() > self.earlier_kills)
        )
        return Ending(
            succeeded=succeeded,
            out_of_memory=may_be_memory and killed,
            is_unexplained=may_be_memory and not killed and code == 0,
            cpu_seconds=usage.ru_utime + usage.ru_stime,
            wall_seconds=time.monotonic() - self.started,
            peak_mib=-(-usage.ru_maxrss // 1024),
            output=output,
        )

    def read_output(self) -> str:
        """The start has the first error, and the end says how the compiler died."""
        with self.output as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(0)
            text = file.read(OUTPUT_KEPT_BYTES)
            if size > 2 * OUTPUT_KEPT_BYTES:
                file.seek(-OUTPUT_KEPT_BYTES, os.SEEK_END)
                text += b"\n[...]\n"
            return (text + file.read()).decode(errors="replace")

    def kill(self) -> None:
        for pid in memory.process_trees([self.process.pid])[self.process.pid]:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self.process.wait()
