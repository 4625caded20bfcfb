"""Lists this host's AMD GPUs, what is missing to use them, how to fix that, and what to run."""

import argparse
import json
import os
import sys
import textwrap
from dataclasses import asdict
from pathlib import Path

from advice import commands, nixos_settings, selftests
from filters import read_filters
from findings import Finding, examine
from host import read_host
from plan import Demands, make_plan

KYOJINS_MODEL_GB = 100
LARGEST_MODEL_GB = 100_000
DOCUMENTED_GPU_FIELDS = (
    "name index uuid render_node vram_bytes gtt_bytes mes_firmware in_table marketing_name integrated archive has_scope"
).split()


def gigabytes(text: str) -> float:
    if not 0 <= (size := float(text)) <= LARGEST_MODEL_GB:
        raise argparse.ArgumentTypeError(f"{text} is no size from 0 to {LARGEST_MODEL_GB}")
    return size


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="kyojin-doctor" if "--kyojin" in sys.argv else "rocm-doctor", description=__doc__)
    parser.add_argument("--kyojin", action="store_true", help=f"ask for a gfx1151, and a model of {KYOJINS_MODEL_GB} GB")
    parser.add_argument("--model-gb", type=gigabytes, help="ask for the memory that a model of this size needs")
    parser.add_argument("--flake", default=".", help="how the printed commands name this flake (default: .)")
    parser.add_argument("--root", type=Path, default=Path("/"), help="where dev, proc and sys are")
    parser.add_argument("--json", action="store_true", help="print JSON")
    options = parser.parse_args()
    if not options.root.is_dir():
        parser.error(f"--root: {options.root} is not a directory")
    if options.kyojin and options.model_gb is None:
        options.model_gb = KYOJINS_MODEL_GB
    return options


def print_report(findings: list[Finding], tests: list[str], lines: list[str], settings: str | None) -> None:
    for finding in findings:
        status = finding.status if finding.ok else finding.status.upper()
        print(f"{status:8}{finding.name}: {finding.found}")
        if finding.status != "ok":
            print(f"{'':8}{finding.fix}")
    if lines:
        print("\nTo see that it computes right:", *tests, sep="\n  ")
        print("\nTo run a model:", *lines, sep="\n  ")
    if settings:
        print(f"\nOn NixOS, with this flake's nixosModules.default:\n{textwrap.indent(settings, '  ')}")


def as_json(finding: Finding) -> dict[str, str | bool]:
    fields = asdict(finding)
    # The documented name of the field.
    fields["mend"] = fields.pop("fix")
    return {**fields, "ok": finding.ok}


def main() -> int:
    options = parse_options()
    host, demands = read_host(options.root), Demands(options.kyojin, options.model_gb)
    plan = make_plan(host, demands, read_filters(os.environ, host.reachable))
    findings = examine(host, demands, plan)
    lines, settings = commands(plan, demands, options.flake), nixos_settings(host, plan, demands)
    tests = selftests(plan, options.flake)
    ok = all(finding.ok for finding in findings)
    if options.json:
        listed = [as_json(finding) for finding in findings]
        gpus = [{field: getattr(gpu, field) for field in DOCUMENTED_GPU_FIELDS} for gpu in host.gpus]
        report = {"ok": ok, "findings": listed, "gpus": gpus, "selftests": tests, "commands": lines, "nixos": settings}
        print(json.dumps(report, indent=2))
    else:
        print_report(findings, tests, lines, settings)
        if settings and not demands.kyojin:
            print("With these, services.ollama and services.llama-cpp use the GPU once you enable them.")
    return 0 if ok else 1


if __name__ == "__main__":
    sys.exit(main())
