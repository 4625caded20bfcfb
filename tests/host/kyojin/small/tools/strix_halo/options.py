import argparse
from pathlib import Path


def parse():
    # The real servers load this file by its path from theirs.
    assert (Path(__file__).parents[2] / "exllamav3/util/jit.py").is_file()
    parser = argparse.ArgumentParser()
    parser.add_argument("--model")
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=8000)
    return parser.parse_known_args()[0]
