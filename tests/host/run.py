"""Runs the named checks, or all, and prints what became of each. scripts/host-builds starts it.

A check is a derivation of default.nix, or a script in scenarios/ where it needs more than one Nix build.
A run of all of them, or one with --record, is recorded in results.json,
from which docs/status.md is written.
"""

import argparse
import datetime
import fnmatch
import hashlib
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from debian.prepare import prepare

HERE = Path(__file__).resolve().parent
SKIPPED = 77
EMULATOR = "lib/librocjitsu.so"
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
        arguments = f"nixpkgs = {options.nixpkgs}; smallCkPlan = {plan}/plan.json;"
        self.emulator = options.emulator
        self.tests = f"(import {HERE} {{ {arguments} tool = {options.tool}; emulator = {options.emulator or 'null'}; }})"
        store = root.whole.with_name("host-store")
        self.environment = {
            **os.environ,
            "NIX_CONFIG": nix_settings(root, store),
            "NO_PROXY": "127.0.0.1",
            # For the scenarios.
            "tests": self.tests,
            "tool": str(options.tool),
            "nixpkgs": str(options.nixpkgs),
            "root": str(root.whole),
            "store": str(store),
        }
        self.inputs = self.evaluate(f"import {HERE}/made-from.nix {{ {arguments} }}")
        self.entries = self.inputs["checks"] | self.inputs["scenarios"]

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
        options = ["--keep-going", "--quiet", "--no-build-output", "--log-lines", "40"]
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
        scenarios = [check for check in checks if check in self.inputs["scenarios"]]
        emulated = [] if self.emulator else [check for check in checks if self.entries[check]["reaches"] == "right values"]
        yield from ((check, "skipped") for check in emulated)
        if derivations := [check for check in checks if check not in scenarios + emulated]:
            yield from self.build(derivations)
        yield from ((check, self.play(check)) for check in scenarios)


def record(runner, root, outcomes):
    """A check that did not run, or was skipped, keeps its last outcome with that day and those inputs."""
    installed, today = root.installed(), datetime.date.today().isoformat()
    results = json.loads((HERE / "results.json").read_text())
    checks = results["checks"]
    for name, outcome in outcomes.items():
        if outcome != "skipped" or name not in checks:
            entry = {key: runner.entries[name][key] for key in ("made_from", "reaches", "shows")}
            checks[name] = {"date": today, "outcome": outcome, **entry}
    results["tools"] |= {
        "Nix": runner.evaluate("builtins.nixVersion"),
        "nixpkgs": runner.evaluate("pkgs.lib.trivial.release"),
        **{name: installed[name][0] for name in RECORDED},
    }
    if runner.emulator:
        results["tools"]["rocjitsu"] = "sha256:" + hashlib.sha256((runner.emulator / EMULATOR).read_bytes()).hexdigest()[:16]
    results["nixpkgs"] = runner.inputs["nixpkgs"]
    results["checks"] = {name: checks[name] for name in runner.entries if name in checks}
    (HERE / "results.json").write_text(json.dumps(results, indent=2) + "\n")


def emulator_root(text):
    if not Path(text, EMULATOR).is_file():
        raise argparse.ArgumentTypeError(f"{text} has no {EMULATOR}")
    return Path(text).resolve()


def main():
    parser = argparse.ArgumentParser(prog="scripts/host-builds")
    for option in ("--root", "--nixpkgs", "--tool"):
        parser.add_argument(option, type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--mirror", required=True, help=argparse.SUPPRESS)
    parser.add_argument("--prepare", action="store_true", help="get Debian's files, and build nothing")
    parser.add_argument("--record", action="store_true", help="keep the outcomes of the named checks in results.json")
    parser.add_argument("--emulator", type=emulator_root, metavar="DIR", help="an SDK with rocjitsu, for values-*")
    parser.add_argument("checks", nargs="*", metavar="CHECK", help="a name or a pattern; all by default")
    options = parser.parse_args()

    root = prepare(options.root, options.mirror)
    if options.prepare:
        return
    with tempfile.TemporaryDirectory() as work:
        runner = Runner(options, root, Path(work))
        matches = {pattern: fnmatch.filter(runner.entries, pattern) for pattern in options.checks or ["*"]}
        if unknown := [pattern for pattern, names in matches.items() if not names]:
            parser.error(f"there is no check {', '.join(unknown)}; there are {', '.join(runner.entries)}")

        outcomes = {}
        for check, outcome in runner.run(list(dict.fromkeys(sum(matches.values(), [])))):
            outcomes[check] = outcome
            print(f"{outcome}: {check}", flush=True)
        if options.record or not options.checks:
            record(runner, root, outcomes)

    counts = [list(outcomes.values()).count(outcome) for outcome in ("passed", "failed", "skipped")]
    print("{} passed, {} failed, {} skipped".format(*counts))
    raise SystemExit(counts[1] > 0)


if __name__ == "__main__":
    main()
