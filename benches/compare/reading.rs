//! `list` and `shards verify`, on real input.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use object::{LittleEndian, read::elf::FileHeader, read::elf::SectionHeader};

use crate::SCALES;
use crate::measure::{peak_memory, report, time_both};
use crate::support::needs::debian_rocblas;
use crate::support::rocblas::host_library;
use crate::support::scopes::{Scope, packages_in, rocm_modules};
use crate::support::{Outcome, copy, nix, temp, tool, write};

/// Copies of nixpkgs' set, whose packages make one scope.
fn copies_of_the_set(count: usize) -> Scope {
    let packages = packages_in(&rocm_modules());
    let names = packages
        .iter()
        .filter(|(name, package)| package["source"].is_object() && *name != "llvm");
    let names = Vec::from_iter(names.map(|(name, _)| name));
    let sets: String = (0..count)
        .map(|set| format!("s{set} = callPackage ./s{set} {{ }};\n"))
        .collect();
    let members: String = (0..count)
        .flat_map(|set| {
            names
                .iter()
                .map(move |name| format!("s{set}-{name} = s{set}.{name};\n"))
        })
        .collect();
    let scope = Scope::of_file(format!("{{ callPackage }}: let {sets} in {{ {members} }}"));
    (0..count).for_each(|set| copy(rocm_modules(), scope.dir.join(format!("s{set}"))));
    scope
}

pub fn list() {
    let (nixpkgs, copies) = (
        format!("(import {} {{ }})", nix::nixpkgs().display()),
        copies_of_the_set(SCALES[1]),
    );
    for (title, folder, in_nix) in [
        (
            "nixpkgs' set",
            rocm_modules(),
            format!("{nixpkgs}.rocmPackages"),
        ),
        (
            "ten copies of it",
            copies.dir.clone(),
            format!("{nixpkgs}.callPackage {} {{ }}", copies.dir.display()),
        ),
    ] {
        let (mut ours, mut theirs) = (tool(), nix::eval_command(&nix::sources_of(&in_nix)));
        ours.args(["list", "--json", "--scope"]).arg(&folder);
        let known = packages_in(&folder)
            .into_values()
            .filter(|package| package["source"]["hash"].is_string())
            .count();
        let (memory, baseline) = (
            peak_memory(&ours),
            format!("`nix-instantiate` ({})", peak_memory(&theirs)),
        );
        let [ours, theirs] = time_both(41, [&mut ours, &mut theirs]);
        report(
            &format!("`list`, {title}: {known} sources"),
            ours,
            &memory,
            &baseline,
            theirs,
        );
    }
}

fn verify_command(prefix: &Path) -> Command {
    let mut command = tool();
    command.args(["shards", "verify", "--json"]).arg(prefix);
    command
}

/// The library and the kernel folder that `shards verify` finds, and how many bytes they hold.
fn found_in(prefix: &Path) -> ([PathBuf; 2], u64) {
    let found = Outcome::of(&mut verify_command(prefix)).ok().json();
    let paths = ["library", "library_dir"].map(|key| PathBuf::from(found[key].as_str().unwrap()));
    let files = paths
        .iter()
        .flat_map(walkdir::WalkDir::new)
        .map(|entry| entry.unwrap().metadata().unwrap());
    let bytes = files.map(|file| file.len()).sum();
    (paths, bytes)
}

/// A rocBLAS with each bundle and each code object `times` over.
fn enlarge([library, kernels]: &[PathBuf; 2], times: usize, prefix: &Path) {
    let bytes = fs::read(library).unwrap();
    let sections = object::elf::FileHeader64::parse(&*bytes)
        .unwrap()
        .sections(LittleEndian, &*bytes)
        .unwrap();
    let section = sections
        .section_by_name(LittleEndian, b".hip_fatbin")
        .unwrap()
        .1;
    write(
        prefix.join("lib/librocblas.so"),
        host_library(&vec![
            section.data(LittleEndian, &*bytes).unwrap().to_vec();
            times
        ]),
    );
    let folder = prefix.join("lib/rocblas/library");
    copy(kernels, &folder);
    for path in Vec::from_iter(
        folder
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().path()),
    ) {
        for index in 1..times {
            let name = format!("copy{index}_{}", path.file_name().unwrap().display());
            fs::hard_link(&path, path.with_file_name(name)).unwrap();
        }
    }
}

pub fn verify() {
    let (real, large) = (debian_rocblas().unwrap(), temp());
    enlarge(&found_in(&real).0, SCALES[1], large.path());
    for (title, prefix) in [
        ("Debian's rocBLAS", &*real),
        ("its kernels ten times over", large.path()),
    ] {
        let ((paths, bytes), mut ours, mut theirs) = (
            found_in(prefix),
            verify_command(prefix),
            Command::new("find"),
        );
        theirs
            .args(paths)
            .args(["-type", "f", "-exec", "md5sum", "{}", "+"]);
        let (title, memory) = (
            format!("`shards verify`, {title}: {} MiB", bytes >> 20),
            peak_memory(&ours),
        );
        let [ours, theirs] = time_both(3, [&mut ours, &mut theirs]);
        report(&title, ours, &memory, "`md5sum` of the same files", theirs);
    }
}
