//! The doctor, on made-up trees of /sys and on this host.

use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::flake::nixos::{failed_assertions, view};
use crate::support::{Outcome, PROJECT, assert_has, nix, read, temp, write};

tests! {
    [Python] => [
        a_sound_strix_halo_gets_its_commands_and_settings,
        a_small_host_gets_a_memory_limit_only_for_a_model_that_needs_one,
        each_problem_comes_with_its_fix,
        what_cannot_be_read_is_shown_as_unknown,
        a_discrete_gpu_comes_before_an_integrated_one,
        gpus_are_counted_as_the_runtime_counts_them,
        a_gpu_without_binaries_or_without_a_driver_is_named,
        a_wrong_option_is_wrong_usage,
        this_host_is_read_as_it_is,
    ],
    [Python, Nixpkgs] => [what_it_prints_for_each_gpu_instantiates],
}

const GIB: u64 = 1 << 30;
const FIRST_GPU: &str = "sys/class/drm/renderD128/device";

struct Host {
    root: TempDir,
    gpus: u64,
}

impl Host {
    fn new(memory_gib: u64) -> Self {
        let host = Self {
            root: temp(),
            gpus: 0,
        };
        let kib = memory_gib << 20;
        host.put("dev/kfd", "")
            .put("proc/sys/kernel/osrelease", "7.1.0-rc2\n")
            .put(
                "proc/meminfo",
                format!(
                    "MemTotal: {kib} kB\nMemAvailable:   {} kB\n",
                    kib - (2 << 20)
                ),
            )
            .put(
                "sys/class/kfd/kfd/topology/nodes/0/properties",
                "cpu_cores_count 32\ngfx_target_version 0\n",
            )
    }

    fn strix_halo() -> Self {
        Self::new(124)
            .gpu(110_501, 1)
            .put(format!("{FIRST_GPU}/mem_info_gtt_total"), 110 * GIB)
    }

    fn put(self, path: impl AsRef<Path>, content: impl ToString) -> Self {
        write(self.root.path().join(path), content.to_string());
        self
    }

    fn without(self, path: impl AsRef<Path>) -> Self {
        std::fs::remove_file(self.root.path().join(path)).unwrap();
        self
    }

    fn card(self, address: &str, driver: Option<&str>) -> Self {
        let card = format!("sys/bus/pci/devices/{address}");
        let host = self
            .put(format!("{card}/vendor"), "0x1002\n")
            .put(format!("{card}/device"), "0x744c\n")
            .put(format!("{card}/class"), "0x030000\n");
        if let Some(driver) = driver {
            symlink(
                format!("../../drivers/{driver}"),
                host.root.path().join(card).join("driver"),
            )
            .unwrap();
        }
        host
    }

    fn gpu(mut self, version: u32, vram_gib: u64) -> Self {
        self.gpus += 1;
        let (node, minor) = (self.gpus, 127 + self.gpus);
        let (device, address) = (
            format!("sys/class/drm/renderD{minor}/device"),
            format!("0000:{node:02x}:00.0"),
        );
        self.card(&address, Some("amdgpu"))
            .put(
                format!("sys/bus/pci/devices/{address}/drm/renderD{minor}/dev"),
                "",
            )
            .put(
                format!("sys/class/kfd/kfd/topology/nodes/{node}/properties"),
                format!("gfx_target_version {version}\ndrm_render_minor {minor}\n"),
            )
            .put(format!("dev/dri/renderD{minor}"), "")
            .put(format!("{device}/mem_info_vram_total"), vram_gib * GIB)
            .put(format!("{device}/mem_info_gtt_total"), 62 * GIB)
            .put(
                format!("{device}/fw_version/mes_fw_version"),
                "0x00000086\n",
            )
    }

    fn examine(&self, arguments: &[&str]) -> Outcome {
        Outcome::of(doctor().arg("--root").arg(self.root.path()).args(arguments))
    }
}

fn doctor() -> Command {
    let mut command = Command::new("python3");
    command
        .args(["-B", &format!("{PROJECT}/pkgs/programs/doctor/doctor.py")])
        .env_remove("HSA_OVERRIDE_GFX_VERSION");
    command
}

fn with_status(report: &Value, status: &str) -> Vec<String> {
    let findings = report["findings"].as_array().unwrap().iter();
    findings
        .filter(|finding| finding["status"] == status)
        .map(Value::to_string)
        .collect()
}

fn a_sound_strix_halo_gets_its_commands_and_settings() {
    assert_eq!(
        Host::strix_halo()
            .examine(&["--kyojin", "--model-gb", "95.5"])
            .ok()
            .stdout,
        r#"ok      /dev/kfd: readable and writable
ok      GPU: gfx1151
ok      GPU 0: gfx1151, integrated, as in AMD Strix Halo iGPU, 1.0 GiB of its own
ok      kernel: 7.1.0-rc2
ok      /dev/dri/renderD128: readable and writable
ok      firmware: MES 0x86
ok      GPU memory: 110.0 GiB; a model of 95.5 GB needs 98 GiB
ok      free memory: 122.0 GiB available; the model needs 98 GiB
ok      HSA_OVERRIDE_GFX_VERSION: not set

To see that it computes right:
  nix run .#gfx1151.selftest

To run a model:
  nix run .#gfx1151.kyojin -- --model DIR

On NixOS, with this flake's nixosModules.default:
  hardware.rocm.enable = true;
  hardware.rocm.gpus = [ "gfx1151" ];
  hardware.rocm.gpuMemoryGiB = 117;
  services.kyojin.enable = true;
  services.kyojin.model = "/srv/models/qwen";
"#
    );
}

fn a_small_host_gets_a_memory_limit_only_for_a_model_that_needs_one() {
    let laptop = Host::new(30).gpu(110_003, 2);
    assert!(!laptop.examine(&[]).ok().stdout.contains("gpuMemoryGiB"));
    laptop
        .examine(&["--model-gb", "20"])
        .prints(&["gpuMemoryGiB = 21;"]);
}

fn each_problem_comes_with_its_fix() {
    let (sound, kernel) = (Host::strix_halo, "proc/sys/kernel/osrelease");
    let gtt = format!("{FIRST_GPU}/mem_info_gtt_total");
    let faults: [(Host, &[&str]); 12] = [
        (sound().put(kernel, "6.18.4-arch1"), &[]),
        // The frame buffer holds the model, and the system's memory need not.
        (Host::new(14).gpu(110_501, 112), &[]),
        (sound().without("dev/kfd"), &["/dev/kfd", "modprobe amdgpu"]),
        (
            sound().without("dev/dri/renderD128"),
            &["renderD128", "container"],
        ),
        (
            Host::new(124).gpu(90_010, 64),
            &["gfx90a", "only on Strix Halo"],
        ),
        (sound().put(kernel, "6.9.12"), &["Linux 6.18.4 or later"]),
        (sound().put(kernel, "6.18.1"), &["Linux 6.18.4 or later"]),
        (
            sound().put(kernel, "6.18-9-amd64"),
            &["Linux 6.18.4 or later"],
        ),
        (
            sound().put(
                format!("{FIRST_GPU}/fw_version/mes_fw_version"),
                "0x00000083",
            ),
            &["20251125"],
        ),
        (
            sound().put(gtt, 62 * GIB),
            &["62.0 GiB", "ttm.pages_limit=27000832"],
        ),
        (
            sound().put("sys/module/ttm/parameters/pages_limit", 262_144),
            &["1.0 GiB"],
        ),
        (
            sound().put(
                "proc/meminfo",
                "MemTotal: 130000000 kB\nMemAvailable: 19922944 kB",
            ),
            &["19.0 GiB available"],
        ),
    ];
    for (host, expected) in faults {
        let report = host
            .examine(&["--kyojin", "--json"])
            .exits(i32::from(!expected.is_empty()))
            .json();
        let lacking = with_status(&report, "lacking");
        assert_has(&lacking.concat(), expected);
        assert!(
            lacking
                .iter()
                .all(|finding| finding.contains(r#""ok":false"#))
        );
    }

    let host = sound();
    let mut overridden = doctor();
    overridden
        .arg("--root")
        .arg(host.root.path())
        .env("HSA_OVERRIDE_GFX_VERSION", "11.0.0");
    Outcome::of(&mut overridden)
        .exits(1)
        .prints(&["LACKING HSA_OVERRIDE_GFX_VERSION: 11.0.0"]);
}

fn what_cannot_be_read_is_shown_as_unknown() {
    Host::strix_halo()
        .without(format!("{FIRST_GPU}/fw_version/mes_fw_version"))
        .put("proc/meminfo", "MemTotal: 130000000 kB")
        .examine(&["--kyojin"])
        .ok()
        .prints(&["UNKNOWN firmware", "UNKNOWN free memory"]);
}

fn a_discrete_gpu_comes_before_an_integrated_one() {
    let host = Host::new(62).gpu(100_306, 2).gpu(120_001, 16);
    let report = host
        .examine(&["--json", "--flake", "git+file:///my flake"])
        .ok()
        .json();
    let gpus = report["gpus"].as_array().unwrap().iter();
    assert_eq!(
        Value::from_iter(gpus.map(|gpu| json!([gpu["name"], gpu["integrated"]]))),
        json!([["gfx1036", true], ["gfx1201", false]])
    );
    assert_eq!(
        report["commands"],
        json!([
            "ROCR_VISIBLE_DEVICES=1 nix run 'git+file:///my flake'#gfx1201.llama-cpp -- --model FILE.gguf",
            "ROCR_VISIBLE_DEVICES=0 nix run 'git+file:///my flake'#gfx1036.llama-cpp -- --model FILE.gguf",
        ])
    );
    assert_eq!(
        report["nixos"],
        "hardware.rocm.enable = true;\nhardware.rocm.gpus = [ \"gfx1201\" ];\nenvironment.variables.ROCR_VISIBLE_DEVICES = \"1\";"
    );
    // The system's memory is not the discrete GPU's.
    host.examine(&["--model-gb", "20"])
        .exits(1)
        .prints(&["LACKING GPU memory: 16.0 GiB"]);
}

fn gpus_are_counted_as_the_runtime_counts_them() {
    let host = (0..10)
        .fold(Host::new(1024), |host, _| host.gpu(90_402, 192))
        .gpu(110_000, 24);
    let report = host.examine(&["--json"]).ok().json();
    assert_has(
        &report["commands"][0].to_string(),
        &["=0,1,2,3,4,5,6,7,8,9 nix run .#gfx942."],
    );
    assert_has(
        &report["commands"][1].to_string(),
        &["=10 nix run .#gfx1100."],
    );
}

fn a_gpu_without_binaries_or_without_a_driver_is_named() {
    let hosts: [(Host, i32, &[&str]); 6] = [
        (
            Host::new(32).gpu(90_006, 16),
            0,
            &[
                "built from source",
                "gfx906.llama-cpp-from-source",
                r#"from = "source""#,
            ],
        ),
        (
            Host::new(32).gpu(80_003, 8),
            1,
            &["gfx803", "do not support it"],
        ),
        (
            Host::new(32).gpu(140_000, 8),
            1,
            &["gfx1400", "does not know it"],
        ),
        (
            Host::new(32).card("0000:03:00.0", None),
            1,
            &["PCI 0000:03:00.0", "1002:744c", "no driver", "modprobe"],
        ),
        (
            Host::strix_halo().card("0000:09:00.0", Some("vfio-pci")),
            0,
            &["its driver is vfio-pci"],
        ),
        (Host::new(32), 1, &["No AMD GPU was found"]),
    ];
    for (host, code, expected) in hosts {
        host.examine(&[]).exits(code).prints(expected);
    }
}

fn a_wrong_option_is_wrong_usage() {
    for arguments in [
        ["--model-gb", "nan"],
        ["--model-gb", "1e999"],
        ["--model-gb", "big"],
        ["--root", "/no/such/directory"],
    ] {
        assert_has(
            &Outcome::of(doctor().args(arguments)).exits(2).stderr,
            &arguments,
        );
    }
}

fn this_host_is_read_as_it_is() {
    let outcome = Outcome::of(doctor().arg("--json"));
    let report = outcome.json();
    let has_kfd = Path::new("/dev/kfd").exists();
    assert_eq!(
        report["findings"][0]["found"] != "it does not exist",
        has_kfd
    );
    assert!(has_kfd || (outcome.code == Some(1) && report["ok"] == false));
}

fn what_it_prints_for_each_gpu_instantiates() {
    let table: Value = serde_json::from_str(&read(format!("{PROJECT}/pkgs/gpus.json"))).unwrap();
    let names = table["gpus"]
        .as_array()
        .unwrap()
        .iter()
        .map(|gpu| gpu["name"].as_str().unwrap());
    let version = |name: &str| {
        let (major, rest) = name["gfx".len()..].split_at(name.len() - "gfx".len() - 2);
        let rest = u32::from_str_radix(rest, 16).ok()?;
        Some(major.parse::<u32>().ok()? * 10_000 + rest / 16 * 100 + rest % 16)
    };
    let all = names
        .filter_map(version)
        .fold(Host::new(124), |host, version| host.gpu(version, 8));
    let report = all.examine(&["--json"]).ok().json();
    let lines = ["selftests", "commands"].map(|field| report[field].as_array().unwrap());
    let wanted = Vec::from_iter(lines.into_iter().flatten().map(|line| {
        let attribute = line.as_str().unwrap().split(['#', ' ']).nth(4).unwrap();
        json!([attribute, ["legacyPackages"]])
    }));
    assert!(wanted.len() > 56, "{wanted:?}");
    let arguments = format!("wanted = builtins.fromJSON ''{}'';", json!(wanted));
    assert_eq!(
        nix::eval_flake(&nix::call("flake/missing-attributes", &arguments)),
        json!([])
    );

    let two_of_one_archive = Host::new(62).gpu(110_003, 1).gpu(110_000, 24);
    for (host, arguments) in [
        (
            Host::strix_halo().gpu(120_001, 16),
            &["--json", "--kyojin"][..],
        ),
        (
            Host::new(62).gpu(110_501, 1),
            &["--json", "--kyojin", "--model-gb", "30"],
        ),
        (two_of_one_archive, &["--json"]),
        (Host::new(32).gpu(90_006, 16), &["--json"]),
    ] {
        let settings = host.examine(arguments).json()["nixos"].take();
        let settings = settings.as_str().unwrap();
        assert_eq!(failed_assertions(settings), json!([]));
        let installed = view(settings, "toString config.environment.systemPackages");
        assert_has(installed.as_str().unwrap(), &["-rocminfo-"]);
    }
}
