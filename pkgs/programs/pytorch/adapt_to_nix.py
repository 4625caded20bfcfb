"""Gives installed wheels what they expect of an ordinary Linux, without changing a binary.

The loader takes a library that is already loaded for any later need of its name. So the packages load those
of the system by path, as they are imported. LD_LIBRARY_PATH would have to be set by whatever starts Python,
and would reach its child processes.
"""

import argparse
import ast
import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

MODULE = "_nix_runtime"


def is_elf(file: Path) -> bool:
    with file.open("rb") as stream:
        return stream.read(4) == b"\x7fELF"


def needed_by(library: Path) -> list[str]:
    # Its status is no guide: it also objects to sound libraries whose kernels were split off.
    dynamic = subprocess.run(["readelf", "--dynamic", "--wide", library], capture_output=True, text=True).stdout
    return re.findall(r"\(NEEDED\).*\[(.+)\]", dynamic)


def system_libraries(site: Path, directories: list[Path]) -> list[Path]:
    """What is needed and found nowhere may belong to a tool or a plugin. The import check finds those that matter."""
    libraries = (file for file in site.rglob("*.so*") if file.is_file() and is_elf(file))
    needed = {name for library in libraries for name in needed_by(library)}
    return [directory / name for directory in directories for name in sorted(needed) if (directory / name).exists()]


def is_preamble(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.ImportFrom):
        return statement.module == "__future__"
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def run_first(package: Path, runtime: Path, settings: str) -> None:
    init = package / "__init__.py"
    if not init.is_file():
        sys.exit(f"The wheels have no package {package.name}.")
    lines = init.read_bytes().splitlines(keepends=True)
    statements = ast.parse(b"".join(lines)).body
    first = next((statement for statement in statements if not is_preamble(statement)), None)
    if first is None:
        lines.append(f"\nfrom . import {MODULE}\n".encode())
    else:
        start = min(node.lineno for node in [first, *getattr(first, "decorator_list", [])])
        lines.insert(start - 1, f"from . import {MODULE}\n".encode())
    init.write_bytes(b"".join(lines))
    shutil.copyfile(runtime, package / f"{MODULE}.py")
    (package / f"{MODULE}.json").write_text(settings)


def start_through_loader(program: Path, loader: str, shell: str, directories: list[Path]) -> None:
    real = program.rename(program.with_name(f".{program.name}-wrapped"))
    command = [loader, "--library-path", ":".join(dict.fromkeys(map(str, directories))), str(real)]
    program.write_text(f'#!{shell}\nexec {shlex.join(command)} "$@"\n')
    program.chmod(0o755)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path)
    parser.add_argument("packages", nargs="*")
    parser.add_argument("--libraries", required=True, help="directories, with colons between them")
    parser.add_argument("--loader", required=True)
    parser.add_argument("--shell", required=True)
    parser.add_argument("--runtime", type=Path, required=True, help="the module that each package imports first")
    parser.add_argument("--settings", type=json.loads, required=True, help="for that module")
    options = parser.parse_args()
    site: Path = options.site

    libraries = system_libraries(site, [Path(directory) for directory in options.libraries.split(":")])
    print("from the system:", *(library.name for library in libraries))
    for package in options.packages:
        run_first(site / package, options.runtime, json.dumps(options.settings | {"libraries": list(map(str, libraries))}))

    # The one program of the wheels that torch starts. It links torch, and has no rocm_sdk to load ROCm for it.
    manager = site / "torch/bin/torch_shm_manager"
    if manager.exists():
        directories = [library.parent for library in libraries] + [site / "torch/lib"]
        for pattern in ("lib", "lib/*/lib"):
            directories += sorted(site.glob(f"_rocm_sdk_*/{pattern}"))
        start_through_loader(manager, options.loader, options.shell, directories)


if __name__ == "__main__":
    main()
