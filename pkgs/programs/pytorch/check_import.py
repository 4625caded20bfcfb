"""Imports the named packages and computes on the CPU. It asks for no GPU, which a build cannot see."""

import argparse
import importlib
import os
import sys
import traceback


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="+")
    parser.add_argument("--compiled-for", nargs="*", default=[], metavar="GPU", help="for a torch without kernel packs")
    parser.add_argument("--advice", default="", help="what to do if it is not")
    options = parser.parse_args()

    # Otherwise torchvision hides why its operators are missing.
    os.environ["TORCHVISION_WARN_WHEN_EXTENSION_LOADING_FAILS"] = "1"
    for package in options.packages:
        # A damaged library kills the process, and this is then its last word.
        print(f"importing {package}", flush=True)
        try:
            importlib.import_module(package)
        except Exception as error:
            traceback.print_exc()
            sys.exit(f"{package} does not import: {error}")

    torch = sys.modules["torch"]
    matrix = torch.tensor([[1.0, 2.0], [3.0, 4.0]])
    if (product := (matrix @ matrix).tolist()) != [[7, 10], [15, 22]]:
        sys.exit(f"torch multiplies wrongly on the CPU: {product}")

    if options.compiled_for:
        # torch.cuda.get_arch_list() is empty without a GPU.
        targets = [target.partition(":")[0] for target in (torch._C._cuda_getArchFlags() or "").split()]
        if lacking := [gpu for gpu in options.compiled_for if gpu not in targets]:
            sys.exit(f"torch has no code for {' '.join(lacking)}, only for: {' '.join(targets)}\n{options.advice}")


if __name__ == "__main__":
    main()
