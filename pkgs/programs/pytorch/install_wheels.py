"""Installs wheels, and the sdist `rocm`, as pip would. It does not verify RECORD, which is malformed in some of AMD's."""

import argparse
import configparser
import shutil
import sys
import tarfile
import zipfile
from email.parser import HeaderParser
from pathlib import Path, PurePosixPath


def destination(member: str, prefix: Path, site: Path) -> Path:
    path = PurePosixPath(member)
    if path.is_absolute() or ".." in path.parts:
        raise ValueError(f"{member} is outside the archive")
    if not path.parts[0].endswith(".data"):
        return site / path
    places = {"purelib": site, "platlib": site, "scripts": prefix / "bin", "headers": prefix / "include", "data": prefix}
    return places[path.parts[1]].joinpath(*path.parts[2:])


def write_scripts(entry_points: str, directory: Path) -> None:
    sections = configparser.ConfigParser(delimiters=["="], interpolation=None)
    sections.optionxform = str  # type: ignore[assignment]
    sections.read_string(entry_points)
    if not sections.has_section("console_scripts"):
        return
    for name, target in sections.items("console_scripts"):
        module, function = (word.strip() for word in target.partition("[")[0].split(":"))
        script = directory / name
        script.write_text(
            f"#!{sys.executable}\nimport sys\nfrom {module} import {function.partition('.')[0]}\n\n"
            f'if __name__ == "__main__":\n    sys.exit({function}())\n'
        )
        script.chmod(0o755)


def install_wheel(file: Path, prefix: Path, site: Path) -> None:
    with zipfile.ZipFile(file) as wheel:
        for member in wheel.infolist():
            if member.is_dir():
                continue
            # Device wheels add files to the packages of other wheels.
            target = destination(member.filename, prefix, site)
            target.parent.mkdir(parents=True, exist_ok=True)
            with wheel.open(member) as source, target.open("wb") as copy:
                shutil.copyfileobj(source, copy)
            if member.external_attr >> 16 & 0o111:
                target.chmod(0o755)
            if target.name == "entry_points.txt" and target.parent.parent == site and target.parent.suffix == ".dist-info":
                write_scripts(target.read_text(), prefix / "bin")


def install_sdist(file: Path, prefix: Path, site: Path) -> None:
    """Its setup.py only copies `src`, and picks further wheels by asking the GPU."""
    with tarfile.open(file) as sdist:
        contents = {
            PurePosixPath(member.name).parts[1:]: stream.read() for member in sdist if (stream := sdist.extractfile(member))
        }
    if ("PKG-INFO",) not in contents:
        raise ValueError("it has no PKG-INFO")
    for parts, content in contents.items():
        if parts[:1] == ("src",) and not parts[1].endswith(".egg-info"):
            target = destination("/".join(parts[1:]), prefix, site)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)
    metadata = contents[("PKG-INFO",)].decode()
    fields = HeaderParser().parsestr(metadata)
    dist_info = site / f"{fields['Name']}-{fields['Version']}.dist-info"
    dist_info.mkdir()
    (dist_info / "METADATA").write_text(metadata)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path)
    parser.add_argument("site", type=Path)
    parser.add_argument("files", type=Path, nargs="*")
    options = parser.parse_args()

    (options.prefix / "bin").mkdir(parents=True)
    for file in options.files:
        print(f"installing {file}", flush=True)
        try:
            if file.suffix == ".whl":
                install_wheel(file, options.prefix, options.site)
            else:
                install_sdist(file, options.prefix, options.site)
        except (OSError, ValueError, tarfile.TarError, zipfile.BadZipFile) as error:
            sys.exit(f"{file} cannot be installed: {error}")


if __name__ == "__main__":
    main()
