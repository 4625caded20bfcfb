"""The rules for a sound kernel pack, for the checks that run in builds.

No ROCm package may depend on the tool, so src/device has the same rules in Rust. Both are run on the
cases in tests/suite/cases/kernel-packs.toml.
"""

import io
import os
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

MARKER_SECTION = b".rocm_kpack_ref"
HEADER_BYTES = 16
# As the runtime allows.
MAX_FRAMES = 1 << 20
MAX_KERNEL_BYTES = 4 << 30
# What reading a damaged file raises.
UNREADABLE = (
    AttributeError, LookupError, MemoryError, OSError, OverflowError, RecursionError, TypeError, ValueError, struct.error
)


class Problem(Exception):
    """The first kernel launch would fail."""


class UnknownFormat(Exception):
    """A later ROCm may have a new format, and brings the runtime that reads it. So this is only a warning."""


@dataclass(frozen=True)
class Gpu:
    name: str
    # The generic target whose code runs on it.
    generic: str | None

    def pack_names(self) -> list[str]:
        """What the runtime may put in place of @GFXARCH@, the plain name first."""
        modes = [ecc + xnack for ecc in ("", ":sramecc+", ":sramecc-") for xnack in ("", ":xnack+", ":xnack-")]
        return [self.name + mode for mode in modes] + ([self.generic] if self.generic else [])

    def runs(self, target: str) -> bool:
        return target.partition(":")[0] in (self.name, self.generic)


def take(file: BinaryIO, layout: str) -> Any:
    return struct.unpack(layout, file.read(struct.calcsize(layout)))[0]


def message_pack(file: BinaryIO) -> Any:
    """Reads one value. nixpkgs' cache has no msgpack for the Python that AMD's wheels need."""
    tag = take(file, "B")
    if tag < 0x80 or tag >= 0xE0:
        return tag if tag < 0x80 else tag - 0x100
    if tag in (0xC0, 0xC2, 0xC3):
        return None if tag == 0xC0 else tag == 0xC3
    if 0xCA <= tag <= 0xD3:
        return take(file, ">" + "fdBHIQbhiq"[tag - 0xCA])
    if tag < 0xC0:
        kind, count = ("map", tag - 0x80) if tag < 0x90 else ("list", tag - 0x90) if tag < 0xA0 else ("text", tag - 0xA0)
    elif 0xC4 <= tag <= 0xC6:
        kind, count = "bytes", take(file, ">" + "BHI"[tag - 0xC4])
    elif tag >= 0xD9:
        kind, count = (["text"] * 3 + ["list"] * 2 + ["map"] * 2)[tag - 0xD9], take(file, ">" + "BHIHIHI"[tag - 0xD9])
    else:
        raise ValueError(f"it has the MessagePack type {tag:#x}")
    if kind == "map":
        return {message_pack(file): message_pack(file) for _ in range(count)}
    if kind == "list":
        return [message_pack(file) for _ in range(count)]
    data = take(file, f"{count}s")
    return data.decode() if kind == "text" else data


def require(condition: bool, otherwise: str) -> None:
    if not condition:
        raise ValueError(otherwise)


def frame_size(file: BinaryIO) -> int | None:
    """The unpacked size that a zstd frame's header states, if it does (RFC 8878, section 3.1.1.1)."""
    require(take(file, "<I") == 0xFD2FB528, "a kernel is no zstd frame")
    flags = take(file, "B")
    is_one_segment = bool(flags & 0x20)
    file.read((not is_one_segment) + (0, 1, 2, 4)[flags & 3])
    width = (int(is_one_segment), 2, 4, 8)[flags >> 6]
    return int.from_bytes(file.read(width), "little") + 256 * (width == 2) if width else None


def kernel_sizes(file: BinaryIO, table: Any, table_offset: int) -> list[int | None]:
    """Unpacked, by ordinal."""

    def end_of(offset: int, size: int) -> int:
        require(HEADER_BYTES <= offset <= offset + size <= table_offset, f"it claims {size} bytes of kernels at {offset}")
        return offset + size

    scheme = table.get("compression_scheme")
    if scheme in (None, "none"):
        return [end_of(blob["offset"], blob["size"]) - blob["offset"] for blob in table.get("blobs", [])]
    if scheme != "zstd-per-kernel":
        raise UnknownFormat(f"is compressed with the unknown scheme `{scheme}`")
    end = end_of(table["zstd_offset"], table["zstd_size"])
    file.seek(table["zstd_offset"])
    count = take(file, "<I")
    require(count <= MAX_FRAMES, f"it claims {count} kernels")
    sizes = []
    for _ in range(count):
        following = take(file, "<I") + file.tell()
        require(following <= end, "a kernel reaches past the end of the kernels")
        sizes.append(frame_size(file))
        file.seek(following)
    return sizes


def read_contents(file: BinaryIO) -> dict[str, set[str]]:
    version = take(file, "<I")
    if version != 1:
        raise UnknownFormat(f"has the unknown version {version}")
    table_offset = take(file, "<Q")
    file.seek(table_offset)
    table = message_pack(file)
    sizes = kernel_sizes(file, table, table_offset)
    contents: dict[str, set[str]] = {}
    for key, kernels in table["toc"].items():
        for kernel in kernels.values():
            ordinal, size = kernel["ordinal"], kernel["original_size"]
            require(0 <= ordinal < len(sizes), f"its kernel {key} is number {ordinal} of {len(sizes)}")
            require(0 < size <= MAX_KERNEL_BYTES and sizes[ordinal] in (None, size), f"its kernel {key} claims {size} bytes")
        name, _, bundle = key.rpartition("#")
        contents.setdefault(name if name and bundle.isdigit() else key, set()).update(kernels)
    return contents


def read_pack(path: Path) -> dict[str, set[str]]:
    """The targets that it has code for, by the name in each library's marker."""
    try:
        with path.open("rb") as file:
            if file.read(4) != b"KPAK":
                raise Problem(f"{path} is not a kernel pack")
            return read_contents(file)
    except UnknownFormat as unknown:
        raise UnknownFormat(f"{path} {unknown}") from None
    except UNREADABLE as error:
        raise Problem(f"{path} is damaged: {error}") from error


def section_of(library: Path, wanted: bytes) -> bytes | None:
    with library.open("rb") as file:

        def read(offset: int, size: int) -> bytes:
            return os.pread(file.fileno(), size, offset)

        table, entry_size, count, names_index = struct.unpack("<Q10xHHH", read(0x28, 24))
        sections = [struct.unpack("<I20xQQ", read(table + index * entry_size, 40)) for index in range(count)]
        for name, offset, size in sections:
            if read(sections[names_index][1] + name, len(wanted) + 1) == wanted + b"\0":
                return read(offset, size)
    return None


def marker_of(library: Path) -> tuple[str, list[str]] | None:
    """The name under which an ELF file's kernels are packed, and where. None if it has no packs."""
    try:
        section = section_of(library, MARKER_SECTION)
        if section is None:
            return None
        marker = message_pack(io.BytesIO(section))
        if not {"kernel_name", "kpack_search_paths"} <= marker.keys():
            raise UnknownFormat(f"{library} refers to its kernel packs in an unknown way")
        # The runtime resolves links first.
        patterns = [os.path.normpath(library.resolve().parent / path) for path in marker["kpack_search_paths"]]
        require(bool(patterns), "it lists no kernel pack")
        return marker["kernel_name"], patterns
    except UNREADABLE as error:
        raise Problem(f"{library} has a damaged {MARKER_SECTION.decode()} section: {error}") from error


def check_library(library: Path, gpu: Gpu) -> None:
    """Raises unless the runtime would find its kernels for `gpu`, or it has no packs."""
    marker = marker_of(library)
    if marker is None:
        return
    name, patterns = marker
    places = [Path(pattern.replace("@GFXARCH@", target)) for pattern in patterns for target in gpu.pack_names()]
    packs = [place for place in places if place.is_file()]
    if not packs:
        raise Problem(f"{library} has no kernels for {gpu.name}: {places[0]} is missing")
    # All are read, since a GPU's kernels may be spread over several.
    targets = [target for pack in packs for target in read_pack(pack).get(name, ())]
    if not any(map(gpu.runs, targets)):
        raise Problem(f"{library} has no kernels for {gpu.name}: {packs[0]} does not hold them")
