//! Runs the code that the recipes' edits write. Each small program here has upstream's edited lines
//! in a setting of our own, so these tests show what an edit does, and not that it applies to a pin.

use std::process::Command;

use crate::support::{Outcome, assert_has, nix, temp, write};

/// `text` after the package's edits of `file`, of which there must be some.
fn edited(package: &str, file: &str, text: &str) -> String {
    let edits = nix::eval_flake(&format!(
        r#"lib.filter (edit: edit.file == "{file}") rocm.{package}.edits"#
    ));
    let edits = edits.as_array().unwrap();
    assert!(!edits.is_empty(), "{package} does not edit {file}");
    edits.iter().fold(text.to_owned(), |text, edit| {
        let [from, to] = ["from", "to"].map(|side| edit[side].as_str().unwrap());
        assert_has(&text, &[from]);
        text.replace(from, to)
    })
}

/// Both packages that run tensilelite must make `program` print `expected`, with three workers.
fn assert_tensilelite_prints(file: &str, program: &str, expected: &str) {
    for (package, directory) in [
        ("hipblaslt", "tensilelite"),
        ("hipsparselt", "../hipblaslt/tensilelite"),
    ] {
        let program = edited(package, &format!("{directory}/Tensile/{file}"), program);
        let outcome = Outcome::of(
            Command::new("python3")
                .args(["-c", &program])
                .env("TENSILE_WORKERS", "3"),
        );
        assert_eq!(outcome.ok().stdout.trim(), expected, "{package}");
    }
}

pub fn tensilelite_keeps_no_kernel_text() {
    let program = r#"
from collections import namedtuple
Result = namedtuple("Result", "err src header cuoccupancy pgr mathclk")

def worker():
    processed_kernel = Result(0, "s_endpgm", "void kernel();", 4, 2, 64)
    return processed_kernel

print(*worker())
"#;
    assert_tensilelite_prints("TensileCreateLibrary/Run.py", program, "0 None None 4 2 64");
}

pub fn tensilelite_shares_equal_strings() {
    let program = r#"
from pathlib import Path

def scalar(value):
    return value

def load_yaml_stream(text):
    return [scalar(word) for word in text.split()]

first, second = load_yaml_stream("DepthU DepthU")
print(first, first is second)
"#;
    assert_tensilelite_prints("CustomYamlLoader.py", program, "DepthU True");
}

pub fn tensilelite_obeys_the_worker_count() {
    assert_tensilelite_prints(
        "Common/Parallel.py",
        "import os; print(len(os.sched_getaffinity(0)))",
        "3",
    );
    let compiler = r#"from os import environ; print("-x", "hip", "-O3", "kernels.cpp")"#;
    assert_tensilelite_prints(
        "Toolchain/Component.py",
        compiler,
        "-x hip -O3 -parallel-jobs=3 kernels.cpp",
    );
}

pub fn openmp_starts_the_profiler_only_on_request() {
    let program = r#"#include <cstdint>
#include <cstdio>
static int status;
namespace rocprofiler { namespace registration { int get_init_status() { return status; } } }

const char*
ompt_start_tool(unsigned int omp_version, const char* runtime_version)
{
    return "started";
}

int main(int, char** arguments) {
    std::sscanf(arguments[1], "%d", &status);
    const char* tool = ompt_start_tool(0, "");
    std::puts(tool ? tool : "declined");
}
"#;
    let directory = temp();
    write(
        directory.path().join("ompt.cpp"),
        edited(
            "rocprofiler-sdk",
            "source/lib/rocprofiler-sdk/ompt.cpp",
            program,
        ),
    );
    Outcome::of(
        Command::new("cc")
            .args(["ompt.cpp", "-o", "ompt"])
            .current_dir(directory.path()),
    )
    .ok();
    // The SDK's status is 0 before it has loaded its clients, -1 meanwhile, and 1 afterwards.
    for (status, tools, expected) in [
        ("0", None, "declined"),
        ("0", Some(""), "declined"),
        ("0", Some("libtool.so"), "started"),
        ("-1", None, "started"),
        ("1", None, "started"),
    ] {
        let mut command = Command::new(directory.path().join("ompt"));
        command
            .arg(status)
            .env_clear()
            .envs(tools.map(|tools| ("ROCP_TOOL_LIBRARIES", tools)));
        assert_eq!(
            Outcome::of(&mut command).ok().stdout.trim(),
            expected,
            "status {status}, tools {tools:?}"
        );
    }
}
