"""check_component.py ROOT WANTED: fails, naming the file, unless one component of an SDK is complete.

WANTED is JSON from view.nix. Only what the component loads is checked, so that a problem elsewhere in
the archive stops nobody who does not need that part.
"""

import ctypes
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kernel_packs import Gpu, Problem, UnknownFormat, check_library


def load_and_list(library: str) -> None:
    """Runs in a process of its own, which a damaged library kills. Prints the process's memory map."""
    libc = ctypes.CDLL(None)
    libc.dlopen.restype = ctypes.c_void_p
    libc.dlerror.restype = ctypes.c_char_p
    dlopen, dlerror = libc.dlopen, libc.dlerror
    # Any C++ program has this already, so a library may count on it.
    dlopen(os.fsencode(Path(library).with_name("libstdc++.so.6")), os.RTLD_LAZY)
    # Lazily, as a program's libraries are. ctypes itself would bind every function at once.
    if not dlopen(os.fsencode(library), os.RTLD_LAZY):
        sys.exit(dlerror().decode())
    print(Path("/proc/self/maps").read_text(), flush=True)
    # With no GPU, what a library does at exit says nothing.
    os._exit(0)


def files_loaded_with(library: Path) -> set[Path]:
    environment = {"PYTHONPATH": os.environ["PYTHONPATH"]}
    done = subprocess.run([sys.executable, __file__, "--load", library], env=environment, capture_output=True, text=True)
    if done.returncode < 0:
        raise Problem(f"{library} does not load: the loader died of signal {-done.returncode}. {done.stderr.strip()}")
    if done.returncode:
        raise Problem(f"{library} does not load: {done.stderr.strip()}")
    # A mapping that can be executed is of a library, and not of its data.
    rows = (line.split(maxsplit=5) for line in done.stdout.splitlines())
    return {Path(row[5]) for row in rows if len(row) == 6 and "x" in row[1]}


def problems(root: Path, wanted: Any) -> Iterator[str]:
    missing = [file for file in wanted["files"] if not any(path.exists() for path in root.glob(file))]
    if missing:
        yield f"AMD's archive has no {', '.join(missing)}."
        return

    loaded: set[Path] = set()
    for file in wanted["libraries"]:
        try:
            loaded |= files_loaded_with(root / file)
        except Problem as problem:
            yield str(problem)

    needed = {(root / file).resolve(): gpus for file, gpus in wanted["kernels"].items()}
    for library in sorted(file for file in loaded if file.is_relative_to(root)):
        for gpu, generic in wanted["gpus"].items():
            try:
                check_library(library, Gpu(gpu, generic))
            except UnknownFormat as unknown:
                print(f"not checked: {unknown}")
            except Problem as problem:
                if gpu in needed.get(library, []):
                    yield str(problem)
                else:
                    print(f"note: {problem}")


def main() -> None:
    if sys.argv[1] == "--load":
        load_and_list(sys.argv[2])
    wanted = json.loads(sys.argv[2])
    found = [f"{wanted['name']}: {problem}" for problem in problems(Path(sys.argv[1]).resolve(), wanted)]
    if found:
        sys.exit("\n".join(found))


if __name__ == "__main__":
    main()
