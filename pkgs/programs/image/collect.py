"""collect.py WANTED ROOT: copies below ROOT the files of the Nix store that a program needs to run.

Of AMD's SDK it takes single files: the libraries that are loaded, and their kernels for the wanted GPUs.
Any other package comes whole if a file that is taken names it, less what only a build reads.
"""

import json
import mmap
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from kernel_packs import Gpu, marker_of

STORE = Path(os.environ.get("NIX_STORE", "/nix/store"))
STORE_PATH = re.compile(re.escape(bytes(STORE)) + rb"/[0-9a-z]{32}-[\w+.=?-]+(?:/[\w+.=?/-]*)?")
DOCUMENTATION = re.compile(r"share/(doc|info|man)(/|$)")
FOR_BUILDS = re.compile(r"(include|nix-support|lib/cmake|(lib|share)/pkgconfig)(/|$)|.*\.(a|la|o)$")
GPU_NAME = re.compile(r"gfx\d+(?:-\d+)?-generic|gfx[0-9a-f]{3,4}")

SDK_LIBRARY_DIRECTORIES = ["lib", "lib/host-math/lib", "lib/llvm/lib", "lib/rocm_sysdeps/lib"]
# What a library of the SDK opens while it runs.
OPENED_BY = {
    "libamdhip64": ["lib/libamd_comgr.so*"],
    "libhipblaslt": ["lib/hipblaslt"],
    "libhiprtc": ["lib/libamd_comgr.so*", "lib/libhiprtc-builtins.so*"],
    "libhipsparselt": ["lib/hipsparselt"],
    "librocblas": ["lib/rocblas"],
}
COMPILER = [
    ".info", "amdgcn", "bin/hipcc*", "bin/hipconfig*", "include/hip", "include/rocwmma", "lib/.hipInfo", "lib/llvm/amdgcn",
    "lib/llvm/bin/*.cfg", "lib/llvm/bin/*clang", "lib/llvm/bin/*clang++", "lib/llvm/bin/clang-linker-wrapper",
    "lib/llvm/bin/clang-offload-*", "lib/llvm/bin/ld.lld*", "lib/llvm/bin/llvm-objcopy", "lib/llvm/bin/llvm-offload-binary",
    "lib/llvm/lib/clang/*/include", "lib/llvm/lib/clang/*/lib/*/*clang_rt.[bc][ur][it]*", "share/hip",
]


def package_of(path: Path) -> Path:
    return STORE / path.relative_to(STORE).parts[0]


def files_below(path: Path) -> Iterator[Path]:
    """A link counts as a file."""
    if path.is_dir() and not path.is_symlink():
        for entry in sorted(path.iterdir()):
            yield from files_below(entry)
    else:
        yield path


def paths_named_in(file: Path) -> set[Path]:
    if file.stat().st_size == 0:
        return set()
    with file.open("rb") as opened, mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return {Path(os.path.normpath(name.decode())) for name in STORE_PATH.findall(content)}


def is_elf(file: Path) -> bool:
    with file.open("rb") as opened:
        return opened.read(4) == b"\x7fELF"


def needed_by(file: Path) -> list[str]:
    """It has none if it is static, or GPU code."""
    return subprocess.run(["patchelf", "--print-needed", file], capture_output=True, text=True).stdout.split()


class Collection:
    def __init__(self, sdk: Path, gpus: list[Gpu], compiles: bool) -> None:
        self.sdk = sdk
        self.tree = (sdk / "lib").resolve().parent
        self.gpus = gpus
        self.compiles = compiles
        self.packages: set[Path] = set()
        self.files: set[Path] = set()
        self.waiting: list[Path] = []

    def add_file(self, file: Path) -> None:
        if file not in self.files and os.path.lexists(file):
            self.files.add(file)
            self.waiting.append(file)

    def add_of_sdk(self, patterns: list[str]) -> None:
        for pattern in patterns:
            for file in (file for match in self.tree.glob(pattern) for file in files_below(match)):
                named = GPU_NAME.findall(str(file.relative_to(self.tree)))
                if not named or any(gpu.runs(name) for gpu in self.gpus for name in named):
                    self.add_file(file)

    def is_left_out(self, path: Path) -> bool:
        inside = str(path.relative_to(package_of(path)))
        return bool(DOCUMENTATION.match(inside) or (FOR_BUILDS.match(inside) and not self.compiles))

    def entrances_of_sdk(self) -> list[Path]:
        """The links to its directories, of which those that lead to nothing are dropped in the end, and hipcc's wrapper."""
        links = [entry for entry in self.sdk.iterdir() if entry.is_symlink()]
        links += [self.tree / "llvm"]
        return links + [self.sdk / "bin/hipcc", self.sdk / "bin/hipconfig"] if self.compiles else links

    def add_package_of(self, path: Path) -> None:
        package = package_of(path)
        if package in self.packages or self.is_left_out(path) or not package.exists():
            return
        self.packages.add(package)
        for file in self.entrances_of_sdk() if package == self.sdk else files_below(package):
            if not self.is_left_out(file):
                self.add_file(file)

    def follow_link(self, link: Path) -> None:
        target = Path(os.path.normpath(link.parent / link.readlink()))
        if not target.is_relative_to(STORE):
            return
        self.add_package_of(target)
        # A library's other names. A link to a directory of the SDK asks for none of its files.
        if link.is_relative_to(self.tree) and target.is_relative_to(self.tree) and not target.is_dir():
            self.add_file(target)

    def follow_library(self, file: Path) -> None:
        self.add_of_sdk([f"{directory}/{name}" for name in needed_by(file) for directory in SDK_LIBRARY_DIRECTORIES])
        if not file.is_relative_to(self.tree):
            return
        self.add_of_sdk(OPENED_BY.get(file.name.partition(".")[0], []))
        _, patterns = marker_of(file) or ("", [])
        for name in (name for gpu in self.gpus for name in gpu.pack_names()):
            for pattern in patterns:
                self.add_file(Path(pattern.replace("@GFXARCH@", name)))

    def collect(self, roots: list[Path]) -> None:
        for root in roots:
            self.add_package_of(root)
        if self.compiles:
            self.add_of_sdk(COMPILER)
        while self.waiting:
            file = self.waiting.pop()
            if file.is_symlink():
                self.follow_link(file)
                continue
            for path in paths_named_in(file):
                self.add_package_of(path)
            if is_elf(file):
                self.follow_library(file)

    def leads_somewhere(self, link: Path, directories: set[Path]) -> bool:
        target = link.resolve()
        return not target.is_relative_to(self.sdk) or target in self.files or target in directories

    def copy_below(self, root: Path) -> None:
        directories = {directory for file in self.files for directory in file.parents}
        for file in sorted(self.files):
            if file.is_symlink() and not self.leads_somewhere(file, directories):
                continue
            place = root / file.relative_to("/")
            place.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, place, follow_symlinks=False)


def main() -> None:
    wanted = json.loads(sys.argv[1])
    gpus = [Gpu(name, generic) for name, generic in wanted["gpus"].items()]
    collection = Collection(Path(wanted["sdk"]), gpus, wanted["compiles"])
    collection.collect([Path(root) for root in wanted["roots"]])
    collection.copy_below(Path(sys.argv[2]))


if __name__ == "__main__":
    main()
