"""Runs one step in a process of its own, so that a crash or a hang ends only that step."""

import contextlib
import os
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass
from typing import Literal

Status = Literal["ok", "wrong", "failed", "crashed", "timed_out", "not_run", "skipped"]
# As in steps/step.h.
STATUS_BY_EXIT: dict[int, Status] = {0: "ok", 3: "wrong"}
KEPT_BYTES = 64 * 1024
# A process that waits in a hung driver cannot be killed.
SECONDS_TO_DIE = 0.5

running: set[int] = set()


@dataclass
class Outcome:
    status: Status
    found: str
    seconds: float = 0
    stdout: str = ""
    stderr: str = ""


def kill(group: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(group, signal.SIGKILL)


def end_of(file: int) -> str:
    start = max(0, os.fstat(file).st_size - KEPT_BYTES)
    return os.pread(file, KEPT_BYTES, start).decode(errors="replace").strip()


def wait_for(process: "subprocess.Popen[bytes]", seconds: float) -> int | None:
    running.add(process.pid)
    try:
        return process.wait(seconds)
    except subprocess.TimeoutExpired:
        return None
    finally:
        kill(process.pid)
        running.discard(process.pid)
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(SECONDS_TO_DIE)


def run_step(command: list[str], environment: dict[str, str], seconds: float) -> Outcome:
    started = time.monotonic()
    # Files, since a pipe would stay open for as long as a hung process lives.
    # The directory takes the dump of a crashed GPU.
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err, tempfile.TemporaryDirectory() as directory:
        try:
            process = subprocess.Popen(
                command, env=environment, cwd=directory, start_new_session=True,
                stdin=subprocess.DEVNULL, stdout=out, stderr=err,
            )
        except OSError as error:
            return Outcome("failed", f"it does not start: {error}")
        code = wait_for(process, seconds)
        stdout, stderr = end_of(out.fileno()), end_of(err.fileno())

    status: Status
    if code is None:
        status, found = "timed_out", f"it did not end within {seconds:.0f} s"
    elif code < 0:
        status, found = "crashed", f"it died of signal {-code} ({signal.strsignal(-code)})"
    elif code == 0 and not stdout:
        # A library may call exit(0).
        status, found = "failed", "it ended without a result"
    else:
        status, found = STATUS_BY_EXIT.get(code, "failed"), (stdout or stderr or f"exit status {code}").splitlines()[-1]
    return Outcome(status, found, round(time.monotonic() - started, 1), stdout, stderr)
