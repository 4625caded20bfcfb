"""Fails if a package has no kernel pack for the GPU. torch would import, and fail at its first kernel.

One pack a package is enough: AMD does not build every library for every GPU.
"""

import argparse
import re
import sys
from pathlib import Path


def fault(site: Path, package: str, project: str, gpu: str) -> str | None:
    # Some releases put a suffix on the names of the SDK's packages.
    pattern = f"{package}*" if package.startswith("_rocm") else package
    packs = sorted(site.glob(f"{pattern}/**/?*.kpack"))
    own = [pack for pack in packs if re.search(rf"_{gpu}(?![0-9a-z])", pack.name)]
    if not own:
        others = ", ".join(pack.name for pack in packs) or "none"
        return f"{package} has no kernel pack for {gpu}, which {project}-{gpu} should bring. Its packs: {others}."
    for pack in own:
        with pack.open("rb") as stream:
            if stream.read(4) != b"KPAK":
                return f"{pack.relative_to(site)} is not a kernel pack."
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path)
    parser.add_argument("gpu")
    parser.add_argument("--torchvision", action="store_true")
    options = parser.parse_args()

    projects = {"_rocm_sdk_libraries": "rocm-sdk-device", "torch": "amd-torch-device"}
    if options.torchvision:
        projects["torchvision"] = "amd-torchvision-device"
    faults = [fault(options.site, package, project, options.gpu) for package, project in projects.items()]
    sys.exit("\n".join(filter(None, faults)) or None)


if __name__ == "__main__":
    main()
