//! A made-up host.

use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{Outcome, PROJECT, read, temp, write};

pub const GIB: u64 = 1 << 30;
pub const FIRST_GPU: &str = "sys/class/drm/renderD128/device";

pub struct Host {
    pub root: TempDir,
    gpus: u64,
    exported: Vec<(&'static str, &'static str)>,
}

impl Host {
    pub fn new(memory_gib: u64) -> Self {
        let host = Self {
            root: temp(),
            gpus: 0,
            exported: Vec::new(),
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

    pub fn strix_halo() -> Self {
        Self::new(124)
            .gpu(110_501, 1)
            .put(format!("{FIRST_GPU}/mem_info_gtt_total"), 110 * GIB)
    }

    /// A Ryzen's display GPU, and then a card of 24 GiB.
    pub fn desktop() -> Self {
        Self::new(32)
            .gpu(100_306, 1)
            .gpu(110_000, 24)
            .property("unique_id", 0x00ab_cdef_0123_4567)
    }

    pub fn put(self, path: impl AsRef<Path>, content: impl ToString) -> Self {
        write(self.root.path().join(path), content.to_string());
        self
    }

    pub fn without(self, path: impl AsRef<Path>) -> Self {
        std::fs::remove_file(self.root.path().join(path)).unwrap();
        self
    }

    pub fn card(self, address: &str, driver: Option<&str>) -> Self {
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

    pub fn gpu(mut self, version: u32, vram_gib: u64) -> Self {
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

    /// Adds a property to the last GPU.
    pub fn property(self, name: &str, value: u64) -> Self {
        let file = format!("sys/class/kfd/kfd/topology/nodes/{}/properties", self.gpus);
        let others = read(self.root.path().join(&file));
        self.put(file, format!("{others}{name} {value}\n"))
    }

    pub fn page_limit(self, module: &str, gib: u64) -> Self {
        self.put(
            format!("sys/module/{module}/parameters/pages_limit"),
            gib << 18,
        )
    }

    pub fn export(mut self, variable: &'static str, value: &'static str) -> Self {
        self.exported.push((variable, value));
        self
    }

    pub fn examine(&self, arguments: &[&str]) -> Outcome {
        Outcome::of(
            doctor()
                .envs(self.exported.clone())
                .arg("--root")
                .arg(self.root.path())
                .args(arguments),
        )
    }
}

pub fn doctor() -> Command {
    let mut command = Command::new("python3");
    command.args(["-B", &format!("{PROJECT}/pkgs/programs/doctor/doctor.py")]);
    for variable in [
        "HSA_OVERRIDE_GFX_VERSION",
        "ROCR_VISIBLE_DEVICES",
        "HIP_VISIBLE_DEVICES",
        "CUDA_VISIBLE_DEVICES",
        "GPU_DEVICE_ORDINAL",
    ] {
        command.env_remove(variable);
    }
    command
}

pub fn with_status(report: &Value, status: &str) -> Vec<String> {
    let findings = report["findings"].as_array().unwrap().iter();
    findings
        .filter(|finding| finding["status"] == status)
        .map(Value::to_string)
        .collect()
}
