"""Breaks a copy of the flake's recipes in one way after another, and builds Debian's sources with it."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import uuid
from dataclasses import dataclass
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[3]
OLDER_SOURCES = "tests/host/older-sources.nix"


@dataclass
class Breakage:
    cause: str | None
    package: str
    old: str
    new: str
    # Parts of the log's line, of the fix, and of the recipe's line.
    error: str
    fix: str
    place: str
    file: str | None = None
    options: tuple = ()


def adding(cause, package, attributes, *expected, **more):
    return Breakage(cause, package, "  meta", f"  {attributes}\n  meta", *expected, **more)


def appending(code):
    return f"""postPatch = "cat ${{builtins.toFile "more.cc" ''{code}''}} >>rocminfo.cc";"""


BREAKAGES = [
    Breakage(
        "missing-cmake-package", "rocminfo", "    rocm-runtime\n  ]", "  ]",
        "hsa-runtime64", "Add `rocm-runtime` to `buildInputs`", "buildInputs = [",
    ),
    adding(
        "missing-header", "rocminfo", appending("#include <zstd.h>"),
        "zstd.h", "Add `zstd` to the recipe's arguments", "buildInputs = [",
    ),
    adding(
        "missing-library", "rocminfo", 'cmakeFlags = [ "-DCMAKE_CXX_STANDARD_LIBRARIES=-lzstd" ];',
        "-lzstd", "`zstd`", "buildInputs = [",
    ),
    Breakage(
        "missing-cstdint", "rocm-runtime", "rocm-runtime {\n      lacksCstdint = true;", "rocm-runtime {",
        "uint", "<cstdint>", "edits = [", file=OLDER_SOURCES,
    ),
    Breakage(
        "bad-interpreter", "rocm-runtime", '  scripts = [ "runtime/hsa-runtime" ];\n', "",
        ".sh", "patchShebangs", "pname",
    ),
    adding(
        "no-device-library", "rocrand",
        """preBuild = "find . -name flags.make -exec sed -i '/^CXX_FLAGS/s#$# --rocm-device-lib-path=/none#' {} +";""",
        "cannot find ROCm device library", "amdgcn/bitcode", "cmakeOptions",
    ),
    adding(
        "old-cmake-minimum", "rocminfo",
        """preConfigure = "sed -i '/^cmake_minimum_required/s/(.*)/(VERSION 3.4)/' CMakeLists.txt; cmakeFlags=";""",
        "Compatibility with CMake < 3.5", "CMAKE_POLICY_VERSION_MINIMUM", "cmakeOptions.ROCRTST",
    ),
    Breakage(
        "download-in-build", "rocprim", "cmakeOptions.BUILD_TEST = buildTests", "cmakeOptions.BUILD_TEST = true",
        "googletest", "no network", "cmakeOptions",
    ),
    adding("out-of-memory", "rocminfo", 'preBuild = "ulimit -v 100000";', "memory", "fewer workers", "preBuild"),
    adding(
        "no-space", "rocminfo", 'postInstall = "cp rocminfo /dev/full";',
        "No space left on device", "build-dir", "postInstall",
    ),
    adding(
        "broken-link", "hipblas-common", 'postInstall = "ln -s $out/gone $out/link";',
        "/link", "remove that link", "postInstall",
    ),
    adding(
        "vendored-drm-header", "rocm-smi",
        r"""postPatch = "printf '#include <libdrm/drm_mode.h>\nstruct drm_color_ctm_3x4 {};' >>src/rocm_smi.cc";""",
        "drm_color_ctm_3x4", "own copy", "postPatch",
    ),
    adding(
        "log-limit", "rocminfo", "salt = 1;",
        "bytes of log output", "print less", "", options=("--option", "max-build-log-size", "500"),
    ),
    Breakage(
        "edit-fails", "roctracer", '"add_subdirectory(test)"', '"add_subdirectory(tests)"',
        "add_subdirectory", "Follow it in the edit", "edits = [",
    ),
    adding(
        None, "rocminfo", appending("static_assert(sizeof(char) == 2);"),
        "static assertion failed", "", "pname",
    ),
]


class Copy:
    def __init__(self, top):
        self.top = top
        for part in ["nix", "pkgs", "tests/host"]:
            shutil.copytree(PROJECT / part, top / part)
        # The tool reads the recipes, and Nix builds them from the older sources.
        tests = os.environ["tests"].replace(str(PROJECT / "tests/host"), str(top / "tests/host"))
        packages = " ".join(sorted({breakage.package for breakage in BREAKAGES}))
        (top / "nixpkgs").mkdir()
        (top / "nixpkgs/pkgs").symlink_to(Path(os.environ["nixpkgs"], "pkgs"))
        (top / "nixpkgs/default.nix").write_text(
            f"_: with {tests}; pkgs // {{ callPackage = _: _: {{ inherit (rocm.gfx1151) sources {packages}; }}; }}"
        )

    def build(self, *arguments):
        places = ["--scope", self.top / "pkgs/rocm", "--nixpkgs", self.top / "nixpkgs"]
        command = [os.environ["tool"], "build", "--json", *places, *arguments]
        run = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"XDG_CACHE_HOME": str(self.top)})
        assert run.stdout, run.stderr
        return json.loads(run.stdout)["results"]

    def build_with(self, changes, *arguments):
        texts = {file: (self.top / file).read_text() for file, _, _ in changes}
        try:
            for file, old, new in changes:
                assert old in texts[file], (file, old)
                (self.top / file).write_text(texts[file].replace(old, new, 1))
            results = self.build(*arguments)
            for result in results:
                if place := result["place"]:
                    result["line"] = (self.top / "pkgs/rocm" / place["file"]).read_text().splitlines()[place["line"] - 1]
            return results
        finally:
            for file, text in texts.items():
                (self.top / file).write_text(text)


def recipe(package):
    return f"pkgs/rocm/{package}/default.nix"


def is_explained(copy, breakage):
    change = (breakage.file or recipe(breakage.package), breakage.old, breakage.new)
    result = copy.build_with([change], breakage.package, "--", *breakage.options)[0]
    is_right = (
        (result["package"], result["status"], result["cause"]) == (breakage.package, "failed", breakage.cause)
        and breakage.error in result["excerpt"]
        and breakage.fix in (result["fix"] or "")
        and result["place"]["file"] == f"{breakage.package}/default.nix"
        and breakage.place in result["line"]
    )
    print("explained:" if is_right else "WRONG:", breakage.cause, file=sys.stderr)
    if not is_right:
        for key in ["package", "status", "cause", "excerpt", "fix", "line"]:
            print(f"  {key}: {result.get(key)}", file=sys.stderr)
    return is_right


def builds_on_two_machines(copy):
    salt = f'  salt = "{uuid.uuid4()}";\n'
    changes = [
        (recipe("hipblas-common"), "  meta", f'{salt}  preBuild = "sleep 5";\n  meta'),
        (recipe("rocminfo"), "  meta", f'{salt}  postInstall = "sleep 5; ln -s $out/gone $out/link";\n  meta'),
    ]
    builders = f"{copy.top}/one - - 1; {copy.top}/two - - 1"
    failed, built = copy.build_with(changes, "hipblas-common", "rocminfo", "--", "--max-jobs", "0", "--builders", builders)
    assert (failed["package"], failed["cause"], failed["phase"]) == ("rocminfo", "broken-link", "fixupPhase"), failed
    assert failed["excerpt"].count("/link ") == 1, failed
    assert built["status"] == "built" and built["seconds"] >= 5, built
    for machine in ["one", "two"]:
        assert list((copy.top / machine).glob("nix/var/log/nix/drvs/*/*")), machine


with tempfile.TemporaryDirectory() as directory:
    own = Copy(Path(directory).resolve())
    verdicts = [is_explained(own, breakage) for breakage in BREAKAGES]
    builds_on_two_machines(own)
    raise SystemExit(not all(verdicts))
