"""Fails if a package has no kernel pack for the GPU. torch would import, and fail at its first kernel.

One pack a package is enough: AMD does not build every library for every GPU.
"""

import argparse
import sys
from pathlib import Path

from kernel_packs import Gpu, Problem, UnknownFormat, read_pack


def check_package(site: Path, package: str, project: str, gpu: Gpu) -> None:
    # Some releases put a suffix on the names of the SDK's packages.
    pattern = f"{package}*" if package.startswith("_rocm") else package
    packs = sorted(site.glob(f"{pattern}/**/?*.kpack"))
    own = [pack for name in gpu.pack_names() for pack in packs if pack.name.endswith(f"_{name}.kpack")]
    targets = [target for pack in own for of_library in read_pack(pack).values() for target in of_library]
    if not any(map(gpu.runs, targets)):
        listed = ", ".join(pack.name for pack in packs) or "none"
        raise Problem(
            f"{package} has no kernel pack for {gpu.name}, which {project}-{gpu.name} should bring. Its packs: {listed}."
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path)
    parser.add_argument("gpu")
    parser.add_argument("generic", nargs="?", help="the generic target whose code runs on the GPU")
    parser.add_argument("--packages", nargs="*", default=[], help="those besides the SDK whose kernels are in packs")
    options = parser.parse_args()

    projects = {"_rocm_sdk_libraries": "rocm-sdk-device"} | {name: f"amd-{name}-device" for name in options.packages}
    problems = []
    for package, project in projects.items():
        try:
            check_package(options.site, package, project, Gpu(options.gpu, options.generic))
        except UnknownFormat as unknown:
            print(f"not checked: {unknown}")
        except Problem as problem:
            problems.append(str(problem))
    sys.exit("\n".join(problems) or None)


if __name__ == "__main__":
    main()
