"""Runs the named checks, or all, and prints what became of each. scripts/host-builds starts it.

A check is a derivation of default.nix, or a script in scenarios/ where it needs more than one Nix build.
A run of all of them, or one with --record, is recorded in results.json,
from which docs/status.md is written.
"""

import argparse
import datetime
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from debian.prepare import prepare

HERE = Path(__file__).resolve().parent
SCENARIOS = sorted(script.stem for script in HERE.glob("scenarios/*.sh"))
SKIPPED = 77
# The packages whose versions a record names.
RECORDED = ["clang-24", "cmake", "g++", "rocm-cmake"]


def nix_settings(root, store):
    usr, libraries = root.sealed / "usr", "lib/x86_64-linux-gnu"
    mounts = {
        "/debian": root.sealed,
        "/debian-whole": root.whole,
        "/bin/sh": usr / "bin/bash",
        # Debian's programs name these.
        "/lib64": usr / "lib64",
        f"/{libraries}": usr / libraries,
        f"/usr/{libraries}": usr / libraries,
        "/usr/share/perl": usr / "share/perl",
    }
    settings = {
        "store": store,
        "sandbox": "true",
        "sandbox-fallback": "false",
        "sandbox-paths": " ".join(f"{inside}={outside}" for inside, outside in mounts.items()),
        "substituters": "",
        "builders": "",
        "build-users-group": "",
        "max-jobs": 2,
        "cores": 0,
    }
    return "\n".join(f"{name} = {value}" for name, value in settings.items())


class Runner:
    def __init__(self, options, root, work):
        plan = shutil.copytree(HERE / "small-ck/plan", work / "pkgs/plan")
        (work / "nix").symlink_to(HERE.parents[1] / "nix")
        subprocess.run([options.tool, "generate", "--scope", plan], check=True, stdout=subprocess.DEVNULL)
        self.tests = (
            f"(import {HERE} {{ nixpkgs = {options.nixpkgs}; tool = {options.tool}; smallCkPlan = {plan}/plan.json; }})"
        )
        store = root.whole.with_name("host-store")
        self.environment = {
            **os.environ,
            "NIX_CONFIG": nix_settings(root, store),
            "NO_PROXY": "127.0.0.1",
            # For the scenarios.
            "tests": self.tests,
            "tool": str(options.tool),
            "root": str(root.whole),
            "store": str(store),
        }

    def evaluate(self, body):
        expression = f"with {self.tests}; {body}"
        command = ["nix-instantiate", "--eval", "--read-write-mode", "--strict", "--json", "--expr", expression]
        return json.loads(subprocess.run(command, env=self.environment, check=True, stdout=subprocess.PIPE).stdout)

    def offline(self, command):
        # Without a network, no build can download.
        return subprocess.run(["unshare", "--net", *command], env=self.environment, stdout=subprocess.DEVNULL).returncode

    def build(self, checks):
        """Builds them together, so that a dependency which fails is tried once."""
        wanted = " ".join(f"checks.{check}" for check in checks)
        derivations = self.evaluate(f"map (check: {{ inherit (check) drvPath; out = check.outPath; }}) [ {wanted} ]")
        options = ["--keep-going", "--no-build-output", "--log-lines", "40"]
        self.offline(["nix-store", "--realise", *options, *(derivation["drvPath"] for derivation in derivations)])
        for check, derivation in zip(checks, derivations):
            query = ["nix-store", "--check-validity", derivation["out"]]
            is_built = subprocess.run(query, env=self.environment, capture_output=True).returncode == 0
            yield check, "passed" if is_built else "failed"

    def play(self, scenario):
        status = self.offline(["bash", HERE / f"scenarios/{scenario}.sh"])
        if status == SKIPPED and not os.environ.get("ROCM_SCOPE_NO_SKIPS"):
            return "skipped"
        return "failed" if status else "passed"

    def run(self, checks):
        yield from self.build([check for check in checks if check not in SCENARIOS])
        yield from ((check, self.play(check)) for check in checks if check in SCENARIOS)


def record(runner, root, shows, outcomes):
    """A check that did not run keeps its last outcome and that day."""
    installed, today = root.installed(), datetime.date.today().isoformat()
    checks = json.loads((HERE / "results.json").read_text())["checks"]
    checks |= {name: {"date": today, "outcome": outcome, "shows": shows[name]} for name, outcome in outcomes.items()}
    results = {
        "tools": {
            "Nix": runner.evaluate("builtins.nixVersion"),
            "nixpkgs": runner.evaluate("pkgs.lib.trivial.release"),
            **{name: installed[name][0] for name in RECORDED},
        },
        "checks": {name: checks[name] for name in shows if name in checks},
    }
    (HERE / "results.json").write_text(json.dumps(results, indent=2) + "\n")


def main():
    parser = argparse.ArgumentParser(prog="scripts/host-builds")
    for option in ("--root", "--nixpkgs", "--tool"):
        parser.add_argument(option, type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--mirror", required=True, help=argparse.SUPPRESS)
    parser.add_argument("--prepare", action="store_true", help="get Debian's files, and build nothing")
    parser.add_argument("--record", action="store_true", help="keep the outcomes of the named checks in results.json")
    parser.add_argument("checks", nargs="*", metavar="CHECK", help="all by default")
    options = parser.parse_args()

    root = prepare(options.root, options.mirror)
    if options.prepare:
        return
    with tempfile.TemporaryDirectory() as work:
        runner = Runner(options, root, Path(work))
        shows = runner.evaluate("builtins.mapAttrs (_: check: check.shows or { }) checks")
        shows |= {scenario: {} for scenario in SCENARIOS}
        if unknown := set(options.checks) - shows.keys():
            parser.error(f"there is no check {', '.join(sorted(unknown))}; there are {', '.join(shows)}")

        outcomes = {}
        for check, outcome in runner.run(options.checks or list(shows)):
            outcomes[check] = outcome
            print(f"{outcome}: {check}", flush=True)
        if options.record or not options.checks:
            record(runner, root, shows, outcomes)

    counts = [list(outcomes.values()).count(outcome) for outcome in ("passed", "failed", "skipped")]
    print("{} passed, {} failed, {} skipped".format(*counts))
    raise SystemExit(counts[1] > 0)


if __name__ == "__main__":
    main()
