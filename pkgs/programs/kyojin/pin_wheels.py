"""Pins wheels of modules.nix in wheels.json, for the Python that runs this. It needs Nix and pip, on x86_64 Linux.

They have the versions of a nixpkgs, as in the Kyojin on nixpkgs' torch: Kyojin sets no upper bounds, and
torch takes its own dependencies from there.
"""

import argparse
import base64
import json
import subprocess
import sys
from pathlib import Path
from typing import Any
from urllib.parse import unquote

HERE = Path(__file__).resolve().parent
FROM_TORCH = ["filelock", "fsspec", "jinja2", "markupsafe", "numpy", "packaging", "pillow", "typing-extensions"]
# nixpkgs' ninja is a program with a few lines of Python around it, which every Python can build.
REQUIREMENTS = """
{ nixpkgs, modules, others }:
map (name: "${name}==${(import nixpkgs { }).python3Packages.${name}.version}")
  (builtins.filter (name: name != "ninja") (import modules ++ builtins.fromJSON others))
"""


def requirements(nixpkgs: Path) -> Any:
    values = {"nixpkgs": nixpkgs.resolve(), "modules": HERE / "modules.nix", "others": json.dumps(FROM_TORCH)}
    arguments = [word for name, value in values.items() for word in ("--argstr", name, str(value))]
    evaluate = ["nix-instantiate", "--eval", "--strict", "--json", "--expr", REQUIREMENTS]
    return json.loads(subprocess.check_output([*evaluate, *arguments]))


def resolve(wanted: list[str]) -> Any:
    options = ["--quiet", "--dry-run", "--ignore-installed", "--only-binary=:all:", "--report=-"]
    return json.loads(subprocess.check_output([sys.executable, "-m", "pip", "install", *options, *wanted]))["install"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nixpkgs", type=Path)
    pins = {}
    for wheel in resolve(requirements(parser.parse_args().nixpkgs)):
        download = wheel["download_info"]
        name, version, python, abi, platform = Path(unquote(download["url"])).stem.split("-")
        digest = base64.b64encode(bytes.fromhex(download["archive_info"]["hashes"]["sha256"])).decode()
        if name.lower().replace("_", "-") not in FROM_TORCH:
            pins[name] = {"version": version, "python": python, "abi": abi, "platform": platform, "hash": f"sha256-{digest}"}

    file = HERE / "wheels.json"
    by_python = json.loads(file.read_text()) | {"{}.{}".format(*sys.version_info): dict(sorted(pins.items()))}
    file.write_text(json.dumps(by_python, indent=2) + "\n")


if __name__ == "__main__":
    main()
