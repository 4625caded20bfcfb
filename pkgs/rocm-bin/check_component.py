"""check_component.py ROOT WANTED: fails, naming the file, unless one component of an SDK is whole.

WANTED is JSON from view.nix. Only what the component loads is judged, so that a fault elsewhere in
the archive stops nobody who does not need that part.
"""

import ctypes
import glob
import json
import os
import struct
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgpack

MARKER = b".rocm_kpack_ref"


class Fault(Exception):
    pass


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
        raise Fault(f"{library} does not load: the loader died of signal {-done.returncode}. {done.stderr.strip()}")
    if done.returncode:
        raise Fault(f"{library} does not load: {done.stderr.strip()}")
    # A mapping that can be executed is of a library, and not of its data.
    rows = (line.split(maxsplit=5) for line in done.stdout.splitlines())
    return {Path(row[5]) for row in rows if len(row) == 6 and "x" in row[1]}


def marker_of(library: Path) -> Any:
    """Where an ELF file says that its kernels are, or None if it has no packs."""
    with library.open("rb") as file:

        def read(offset: int, size: int) -> bytes:
            return os.pread(file.fileno(), size, offset)

        table, entry_size, count, names_index = struct.unpack("<Q10xHHH", read(0x28, 24))
        sections = [struct.unpack("<I20xQQ", read(table + index * entry_size, 40)) for index in range(count)]
        for name, offset, size in sections:
            if read(sections[names_index][1] + name, len(MARKER) + 1) == MARKER + b"\0":
                unpacker = msgpack.Unpacker()
                unpacker.feed(read(offset, size))
                return unpacker.unpack()
    return None


def has_kernels(pack: Path, name: str, gpu: str) -> bool:
    with pack.open("rb") as file:
        try:
            magic, version, table = struct.unpack("<4sIQ", file.read(16))
            if magic != b"KPAK":
                raise ValueError("it does not start with KPAK")
            if version != 1:
                print(f"not checked: {pack} has the unknown version {version}")
                return True
            file.seek(table)
            contents = msgpack.unpackb(file.read())["toc"]
        except (KeyError, OSError, TypeError, ValueError, struct.error) as error:
            raise Fault(f"{pack} is damaged: {error}") from error
    entries = (targets for key, targets in contents.items() if name in (key, key.rpartition("#")[0]))
    return any(target.partition(":")[0] == gpu for targets in entries for target in targets)


def lacking_kernels(library: Path, gpu: str) -> str | None:
    marker = marker_of(library)
    if marker is None:
        return None
    if not isinstance(marker, dict) or not {"kpack_search_paths", "kernel_name"} <= marker.keys():
        print(f"not checked: {library} names its packs in an unknown way")
        return None
    patterns = [os.path.normpath(library.parent / path) for path in marker["kpack_search_paths"]]
    # A pack may be for one mode of the GPU, such as gfx90a:xnack-.
    names = (glob.escape(pattern).replace("@GFXARCH@", target) for pattern in patterns for target in (gpu, f"{gpu}:*"))
    packs = [Path(pack) for name in names for pack in glob.glob(name) if os.path.exists(pack)]
    if any(has_kernels(pack, marker["kernel_name"], gpu) for pack in packs):
        return None
    places = " or ".join(pattern.replace("@GFXARCH@", gpu) for pattern in patterns)
    return f"{library} has no kernels for {gpu}: {places} {'does not hold them' if packs else 'is missing'}"


def faults(root: Path, wanted: Any) -> Iterator[str]:
    missing = [file for file in wanted["files"] if not any(path.exists() for path in root.glob(file))]
    if missing:
        yield f"AMD's archive has no {', '.join(missing)}. {wanted['advice']}".strip()
        return

    loaded: set[Path] = set()
    for file in wanted["libraries"]:
        try:
            loaded |= files_loaded_with(root / file)
        except Fault as fault:
            yield str(fault)

    needed = {(root / file).resolve(): gpus for file, gpus in wanted["kernels"].items()}
    for library in sorted(file for file in loaded if file.is_relative_to(root)):
        for gpu in wanted["gpus"]:
            try:
                lack = lacking_kernels(library, gpu)
            except Fault as fault:
                lack = str(fault)
            if lack and gpu in needed.get(library, []):
                yield lack
            elif lack:
                print(f"note: {lack}")


def main() -> None:
    if sys.argv[1] == "--load":
        load_and_list(sys.argv[2])
    wanted = json.loads(sys.argv[2])
    found = [f"{wanted['name']}: {fault}" for fault in faults(Path(sys.argv[1]).resolve(), wanted)]
    if found:
        sys.exit("\n".join(found))


if __name__ == "__main__":
    main()
