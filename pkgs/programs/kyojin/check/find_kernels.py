"""Finds the kernels that an installed Kyojin compiles at run time, and the modules that load them."""

from dataclasses import dataclass
from pathlib import Path


@dataclass
class Kernel:
    source: Path
    # By their import names.
    loaders: list[str]


def is_part_of_an_extension(source: Path) -> bool:
    """hipify writes a .hip file for each .cu file."""
    return "exllamav3_ext" in source.parts or source.with_suffix(".cu").exists()


def loaders_of(source: Path, import_root: Path) -> list[str]:
    """A loader lies beside its kernel, and has the file's name in a string."""
    spellings = [f"{source.name}{quote}".encode() for quote in "\"'"]
    modules = [file for file in sorted(source.parent.glob("*.py")) if any(word in file.read_bytes() for word in spellings)]
    return [".".join(file.relative_to(import_root).with_suffix("").parts).removesuffix(".__init__") for file in modules]


def find_kernels(package: Path) -> list[Kernel]:
    # Older releases keep one kernel beside the package, in a directory that is itself on the module path.
    beside = package.parent / "gr"
    return [
        Kernel(source, loaders_of(source, import_root))
        for directory, import_root in ((package, package.parent), (beside, beside))
        for source in sorted(directory.rglob("*.hip"))
        if not is_part_of_an_extension(source)
    ]
