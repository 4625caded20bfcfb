//! The variables with which a user hides GPUs.

use super::host::{Host, with_status};
use crate::support::assert_has;

tests! {
    [Python] => [
        a_filter_must_leave_a_usable_gpu,
        a_filter_must_leave_only_gpus_that_the_program_has_kernels_for,
        each_runtime_reads_its_list_in_its_own_way,
        hip_counts_within_what_rocr_leaves,
        a_variable_that_hip_ignores_gets_a_note,
        gpus_are_counted_as_the_runtime_counts_them,
    ],
}

const ROCR: &str = "ROCR_VISIBLE_DEVICES";
const HIP: &str = "HIP_VISIBLE_DEVICES";
const CUDA: &str = "CUDA_VISIBLE_DEVICES";

#[track_caller]
fn assert_lacks(host: Host, expected: &[&str]) {
    let report = host.examine(&["--json"]).exits(1).json();
    let lacking = with_status(&report, "lacking");
    assert_eq!(lacking.len(), 1, "{lacking:?}");
    assert_has(&lacking[0], expected);
}

fn a_filter_must_leave_a_usable_gpu() {
    for variable in [ROCR, HIP, CUDA] {
        for value in ["", "-1", "2", "all", "-1,1", ",1", "GPU-ffff"] {
            assert_lacks(
                Host::desktop().export(variable, value),
                &[variable, "leaves no GPU"],
            );
        }
        let unsupported_first = Host::new(32).gpu(90_002, 1).gpu(110_000, 24);
        assert_lacks(
            unsupported_first.export(variable, "0"),
            &[variable, "gfx902"],
        );
    }
}

fn a_filter_must_leave_only_gpus_that_the_program_has_kernels_for() {
    for variable in [ROCR, HIP, CUDA] {
        assert_lacks(
            Host::desktop().export(variable, "1,0"),
            &[variable, "no kernels for gfx1036"],
        );
        for value in ["1", "1,", "1,-1,0", "GPU-00abcdef01234567", "GPU-00ab"] {
            Host::desktop()
                .export(variable, value)
                .examine(&[])
                .ok()
                .prints(&[&format!("ok      {variable}"), "#gfx1100.llama-cpp"]);
        }
        Host::desktop()
            .export(variable, "0")
            .examine(&[])
            .ok()
            .prints(&["#gfx1036.llama-cpp", &format!("{variable} hides it")]);
    }
}

fn each_runtime_reads_its_list_in_its_own_way() {
    for value in [" 1", "01", "0x1", "gpu-00ABCDEF"] {
        Host::desktop()
            .export(ROCR, value)
            .examine(&[])
            .ok()
            .prints(&["#gfx1100."]);
        assert_lacks(Host::desktop().export(HIP, value), &["leaves no GPU"]);
    }
    // A repeated entry ends ROCr's list, and HIP skips it.
    let three = || {
        Host::desktop()
            .gpu(110_000, 24)
            .property("unique_id", 0x00ab << 48)
    };
    three().export(ROCR, "1,1,0").examine(&[]).ok();
    assert_lacks(three().export(HIP, "1,1,0"), &["gfx1036"]);
    // Of two GPUs that a short UUID fits, ROCr takes neither, and HIP the first.
    assert_lacks(three().export(ROCR, "GPU-00ab"), &["leaves no GPU"]);
    three().export(HIP, "GPU-00ab").examine(&[]).ok();
}

fn hip_counts_within_what_rocr_leaves() {
    let both = |rocr, hip| Host::desktop().export(ROCR, rocr).export(HIP, hip);
    assert_lacks(both("1", "1"), &[HIP, "leaves no GPU"]);
    both("", "0")
        .examine(&[])
        .exits(1)
        .prints(&["Unset ROCR_VISIBLE_DEVICES and HIP_VISIBLE_DEVICES"]);
    both("1,0", "0").examine(&[]).ok().prints(&["#gfx1100."]);
}

fn a_variable_that_hip_ignores_gets_a_note() {
    Host::desktop()
        .export(HIP, "1")
        .export(CUDA, "-1")
        .examine(&[])
        .ok()
        .prints(&["note    CUDA_VISIBLE_DEVICES"]);
    for (value, left) in [
        ("", "no GPU"),
        ("-1", "no GPU"),
        ("0", "gfx1036"),
        ("GPU-00ab", "gfx1100"),
    ] {
        Host::desktop()
            .export("GPU_DEVICE_ORDINAL", value)
            .examine(&[])
            .ok()
            .prints(&[
                "note    GPU_DEVICE_ORDINAL",
                &format!("leaves {left}"),
                "OpenCL",
                "#gfx1100.",
            ]);
    }
}

fn gpus_are_counted_as_the_runtime_counts_them() {
    (0..10)
        .fold(Host::new(1024), |host, _| host.gpu(90_402, 192))
        .gpu(110_000, 24)
        .export(ROCR, "10")
        .examine(&[])
        .ok()
        .prints(&["#gfx1100."]);
}
