import argparse
from pathlib import Path


def parse():
    # The real servers load this file by its path from theirs.
    assert (Path(__file__).parents[2] / "exllamav3/util/jit.py").is_file()
    argparse.ArgumentParser().parse_args()
