"""Copies packages that were installed for another Python into this one's site-packages, if they run on it."""

import argparse
import re
import shutil
import sys
from email.parser import HeaderParser
from pathlib import Path

from install_wheels import write_scripts

OWN_TAG = "{}{}".format(*sys.version_info)


def foreign_extensions(source: Path) -> list[Path]:
    """Those that only another version of Python can load."""
    return [file for file in source.rglob("*.cpython-*.so") if f".cpython-{OWN_TAG}-" not in file.name]


def oldest_python(info: Path) -> int:
    """The minor version that the package asks for, or that its extensions' stable ABI is of."""
    requirement = HeaderParser().parsestr((info / "METADATA").read_text())["Requires-Python"] or ""
    tags = (info / "WHEEL").read_text() if (info / "WHEEL").exists() else ""
    return max(map(int, re.findall(r">=\s*3\.(\d+)", requirement) + re.findall(r"Tag: cp3(\d+)-abi3-", tags)), default=0)


def obstacle(source: Path, is_portable: bool) -> str | None:
    if any(oldest_python(info) > sys.version_info.minor for info in source.glob("*.dist-info")):
        return "needs a newer Python"
    if not is_portable and foreign_extensions(source):
        return "is compiled for another Python"
    return None


def copy_package(source: Path, prefix: Path, site: Path) -> None:
    left_out = set(foreign_extensions(source))
    for file in source.rglob("*"):
        if file.is_file() and file.suffix != ".pyc" and file not in left_out:
            target = site / file.relative_to(source)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target)
            target.chmod(file.stat().st_mode | 0o200)
    for entry_points in source.glob("*.dist-info/entry_points.txt"):
        write_scripts(entry_points.read_text(), prefix / "bin")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path)
    parser.add_argument("site", type=Path)
    parser.add_argument("--pure", type=Path, action="append", default=[], help="a package's site-packages")
    parser.add_argument("--portable", type=Path, action="append", default=[], help="one that does without its extensions")
    options = parser.parse_args()

    sources = options.pure + options.portable
    problems = [f"{source} {why}." for source in sources if (why := obstacle(source, source in options.portable))]
    if problems:
        sys.exit("\n".join([*problems, "To build all packages from source: pytorch.override { borrowPackages = false; }"]))
    for source in sources:
        copy_package(source, options.prefix, options.site)


if __name__ == "__main__":
    main()
