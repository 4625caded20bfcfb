"""split.py BUNDLER ROOT FILE GROUP GPU: moves a file's kernels for GPU into a kernel pack, as AMD's build does.

FILE is relative to ROOT, and holds one bundle. AMD's tool also cuts the emptied section out of the file.
"""

import os
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import msgpack
import zstandard

PAGE = 4096
SECTION = struct.Struct("<IIQQQQIIQQ")
SEGMENT = struct.Struct("<IIQQQQQQ")
NAME, TYPE, ADDRESS, OFFSET, SIZE = 0, 1, 3, 4, 5
PT_LOAD, PT_PHDR, SHT_PROGBITS, SHT_NOBITS, SHF_ALLOC, PF_R = 1, 6, 1, 8, 2, 4


def code_object(bundler, bundle, gpu):
    with tempfile.TemporaryDirectory() as work:
        source, code = Path(work, "bundle"), Path(work, "code")
        source.write_bytes(bundle)
        target = f"--targets=hipv4-amdgcn-amd-amdhsa--{gpu}"
        subprocess.run([bundler, "--unbundle", "--type=o", target, f"--input={source}", f"--output={code}"], check=True)
        return code.read_bytes()


def write_pack(path, group, gpu, name, code):
    frame = zstandard.compress(code)
    blob = struct.pack("<II", 1, len(frame)) + frame
    table = {
        "format_version": 1,
        "group_name": group,
        "gfx_arch_family": gpu,
        "gfx_arches": [gpu],
        "compression_scheme": "zstd-per-kernel",
        "zstd_offset": 64,
        "zstd_size": len(blob),
        "toc": {f"{name}#0": {gpu: {"type": "hsaco", "ordinal": 0, "original_size": len(code)}}},
    }
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(struct.pack("<4sIQ", b"KPAK", 1, 64 + len(blob)).ljust(64, b"\0") + blob + msgpack.packb(table))


class Elf:
    def __init__(self, data):
        self.data = bytearray(data)
        segments_at, sections_at = struct.unpack_from("<QQ", data, 0x20)
        segments, _, sections, names = struct.unpack_from("<HHHH", data, 0x38)
        self.segments = [SEGMENT.unpack_from(data, segments_at + n * SEGMENT.size) for n in range(segments)]
        self.sections = [list(SECTION.unpack_from(data, sections_at + n * SECTION.size)) for n in range(sections)]
        self.names = self.sections[names]

    def contents(self, section):
        return bytes(self.data[section[OFFSET] : section[OFFSET] + section[SIZE]])

    def section(self, name):
        names = self.contents(self.names)
        return next(section for section in self.sections if names.startswith(name + b"\0", section[NAME]))

    def append(self, data, alignment=8):
        self.data += bytes(-len(self.data) % alignment)
        self.data += data
        return len(self.data) - len(data)

    def add_last_segment(self, name, contents):
        """Adds a section in a new segment, to which the program headers move. Returns its address."""
        end = max(address + size for kind, _, _, address, _, _, size, _ in self.segments if kind == PT_LOAD)
        address = end + -end % PAGE
        headers = (len(self.segments) + 1) * SEGMENT.size
        size = headers + len(contents)
        offset = self.append(bytes(headers) + contents, PAGE)
        moved = (PT_PHDR, PF_R, offset, address, address, headers, headers, 8)
        segments = [moved if segment[0] == PT_PHDR else segment for segment in self.segments]
        segments.append((PT_LOAD, PF_R, offset, address, address, size, size, PAGE))
        self.data[offset : offset + headers] = b"".join(SEGMENT.pack(*segment) for segment in segments)

        place = [address + headers, offset + headers, len(contents)]
        self.sections.append([self.names[SIZE], SHT_PROGBITS, SHF_ALLOC, *place, 0, 0, 1, 0])
        names = self.contents(self.names) + name + b"\0"
        self.names[OFFSET], self.names[SIZE] = self.append(names), len(names)
        sections_at = self.append(b"".join(SECTION.pack(*section) for section in self.sections))
        struct.pack_into("<QQ", self.data, 0x20, offset, sections_at)
        struct.pack_into("<HHH", self.data, 0x38, len(segments), SECTION.size, len(self.sections))
        return address + headers

    def point(self, address, target):
        """Changes where the loader makes the pointer at `address` lead."""
        table = self.section(b".rela.dyn")
        entries = range(table[OFFSET], table[OFFSET] + table[SIZE], 24)
        (entry,) = (entry for entry in entries if struct.unpack_from("<Q", self.data, entry) == (address,))
        struct.pack_into("<Q", self.data, entry + 16, target)


def main(bundler, root, file, group, gpu):
    path = Path(root, file)
    elf = Elf(path.read_bytes())
    fatbin, wrapper = elf.section(b".hip_fatbin"), elf.section(b".hipFatBinSegment")
    assert wrapper[SIZE] == 24, f"{file} holds more than one bundle"
    name = f"stand-in/stage/{file}"
    code = code_object(bundler, elf.contents(fatbin), gpu)
    write_pack(Path(root, ".kpack", f"{group}_{gpu}.kpack"), group, gpu, name, code)

    elf.data[fatbin[OFFSET] : fatbin[OFFSET] + fatbin[SIZE]] = bytes(fatbin[SIZE])
    fatbin[TYPE] = SHT_NOBITS
    search = os.path.relpath(Path(root, ".kpack", f"{group}_@GFXARCH@.kpack"), path.parent)
    marker = elf.add_last_segment(b".rocm_kpack_ref", msgpack.packb({"kpack_search_paths": [search], "kernel_name": name}))
    # The version, after the magic number, stays: HIP refuses any but 1.
    struct.pack_into("<4s", elf.data, wrapper[OFFSET], b"HIPK")
    struct.pack_into("<QQ", elf.data, wrapper[OFFSET] + 8, marker, 0)
    elf.point(wrapper[ADDRESS] + 8, marker)
    path.write_bytes(elf.data)


if __name__ == "__main__":
    main(*sys.argv[1:])
