"""The objects of a configured cmake build, from its compile_commands.json."""

import json
import os
import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Job:
    """One compile. `path` is the object, relative to the build folder."""

    path: str
    target: str
    directory: str
    arguments: list[str]
    seconds: float = 1
    mib: int = 1
    planned_mib: int = 1
    kills: int = 0

    @property
    def target_folder(self) -> str:
        marker = f"CMakeFiles/{self.target}.dir"
        return self.path[: self.path.index(marker) + len(marker)]

    @property
    def file(self) -> str:
        return self.path[len(self.target_folder) + 1 :]


def read_jobs() -> list[Job]:
    """Run in the build folder. cmake writes no file when there is nothing to compile."""
    commands = Path("compile_commands.json")
    jobs = {}
    for entry in json.loads(commands.read_text()) if commands.exists() else []:
        arguments = entry.get("arguments") or shlex.split(entry["command"])
        path = os.path.relpath(os.path.join(entry["directory"], arguments[arguments.index("-o") + 1]))
        target = re.search(r"CMakeFiles/([^/]+)\.dir/", path)
        if target is None or path.startswith("../"):
            raise SystemExit(f"{path} is no object of a cmake target in this build folder")
        jobs[path] = Job(path, target[1], entry["directory"], arguments)
    return [jobs[path] for path in sorted(jobs)]


def generate_sources(own: list[Job], every: list[Job]) -> None:
    """Has make write the generated sources and headers of `own`, and compile nothing."""
    rules = Path("CMakeFiles/Makefile2")
    if not rules.exists():
        return
    needs: dict[str, list[str]] = {}
    for folder, needed in re.findall(r"^(\S+\.dir)/all: (\S+\.dir)/all$", rules.read_text(), re.MULTILINE):
        needs.setdefault(folder, []).append(needed)
    compiled = {job.target_folder for job in every}
    done: set[str] = set()

    def prepare(folder: str) -> None:
        if folder in done:
            return
        done.add(folder)
        for needed in needs.get(folder, []):
            prepare(needed)
        # `depend` makes a target's generated sources. A target without objects only runs commands.
        for step in ["depend"] if folder in compiled else ["depend", "build"]:
            subprocess.run(["make", "--silent", "VERBOSE=", "-f", f"{folder}/build.make", f"{folder}/{step}"], check=True)

    for job in own:
        prepare(job.target_folder)
