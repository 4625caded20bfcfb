"""Imports the named packages and computes on the CPU. It asks for no GPU, which a build cannot see."""

import importlib
import os
import sys
import traceback


def main() -> None:
    packages = sys.argv[1:]
    # Otherwise torchvision hides why its operators are missing.
    os.environ["TORCHVISION_WARN_WHEN_EXTENSION_LOADING_FAILS"] = "1"
    for package in packages:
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


if __name__ == "__main__":
    main()
