//! `list` and `shards verify`, on real input.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use object::{LittleEndian, read::elf::FileHeader, read::elf::SectionHeader};

use crate::SCALES;
use crate::measure::{Run, measure};
use crate::report::Report;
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

fn list_command(scope: &Path) -> Command {
    let mut command = tool();
    command.args(["list", "--json", "--scope"]).arg(scope);
    command
}

pub fn list(report: &mut Report) {
    let nixpkgs = format!("(import {} {{ }})", nix::nixpkgs().display());
    let copies = copies_of_the_set(SCALES[1]);
    let sets = [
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
    ];
    let times = sets.map(|(title, directory, in_nix)| {
        let known = packages_in(&directory)
            .into_values()
            .filter(|package| package["source"]["hash"].is_string())
            .count();
        let mut theirs = Run::of(nix::eval_command(&nix::sources_of(&in_nix)));
        let [ours, theirs] = measure(41, [&mut Run::of(list_command(&directory)), &mut theirs]);
        report.speed_up(
            &format!("`list`, {title}: {known} sources"),
            ours,
            "`nix-instantiate`",
            theirs,
        );
        ours
    });
    report.growth("`list`, nixpkgs' set", times);
}

pub fn long_sum(report: &mut Report) {
    let scopes = SCALES.map(|scale| Scope::of_file("1+".repeat(200_000 * scale) + "1"));
    let [mut usual, mut large] = scopes.each_ref().map(|scope| Run {
        exit_code: 1,
        ..Run::of(list_command(&scope.dir))
    });
    let times = measure(11, [&mut usual, &mut large]);
    report.growth("`list` refusing `1+1+…`, 200,000 terms", times);
}

fn verify_command(prefix: &Path) -> Command {
    let mut command = tool();
    command.args(["shards", "verify", "--json"]).arg(prefix);
    command
}

/// The library and the kernel directory that `shards verify` finds, and how many bytes they hold.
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
    let directory = prefix.join("lib/rocblas/library");
    copy(kernels, &directory);
    for path in Vec::from_iter(
        directory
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

pub fn verify(report: &mut Report) {
    let (real, large) = (debian_rocblas().unwrap(), temp());
    enlarge(&found_in(&real).0, SCALES[1], large.path());
    let (paths, bytes) = found_in(&real);
    let mut md5sum = Command::new("find");
    md5sum
        .args(paths)
        .args(["-type", "f", "-exec", "md5sum", "{}", "+"]);
    let [mut usual, mut large] =
        [&real, large.path()].map(|prefix| Run::of(verify_command(prefix)));
    let [usual, large, md5sum] = measure(3, [&mut usual, &mut large, &mut Run::of(md5sum)]);
    let title = format!("`shards verify`, Debian's rocBLAS: {} MiB", bytes >> 20);
    report.cost(&title, usual, "`md5sum` of the same files", md5sum);
    report.growth(&title, [usual, large]);
}
