//! ROCm's LLVM on nixpkgs' packaging.

use crate::support::nix;

tests! {
    [Nixpkgs] => [the_toolchain_is_on_the_newest_base],
}

fn the_toolchain_is_on_the_newest_base() {
    let compilers = nix::eval_flake(
        "map (set: set.rocmPackages_10.llvm.llvm.stdenv.cc.version) [ pkgs (pkgs.extend (_: prev: { llvmPackages_23 = prev.llvmPackages_21; })) ]
         == [ (pkgs.llvmPackages_23 or pkgs.llvmPackages_22).clang.version pkgs.llvmPackages_21.clang.version ]",
    );
    assert_eq!(compilers, true);
}
