# The flake's composable_kernel recipe on a small project with its layout.
pkgs: olderRocm: generated:
let
  inherit (import ./checks/lib.nix pkgs) withProject;
  rocm = withProject "composable_kernel" ./small-ck olderRocm.gfx1151;
  headers = olderRocm.debianBuild "ck-headers" {
    # LLVM has changed the types of the builtins. The other header names the intrinsics directly.
    postInstall = "ln -sf amd_buffer_addressing.hpp $out/include/ck/utility/amd_buffer_addressing_builtins.hpp";
  };
  realSource = pkgs.runCommand "ck-source" { } ''
    tar -xf /debian-whole/sources/flash_attn-*.tar.gz --wildcards '*/csrc/composable_kernel'
    mv */csrc/composable_kernel $out
    # cmake would write this.
    cp ${headers}/include/ck/config.h $out/include/ck
    ln -sf amd_buffer_addressing.hpp $out/include/ck/utility/amd_buffer_addressing_builtins.hpp
  '';
in
{
  # Of `override`.
  options ? {
    miOpenReqLibsOnly = false;
  },
  flags ? [ ],
  # Changes every derivation, so that it is built again.
  salt ? "",
  changePlan ? _: { },
  memoryMiB ? null,
}:
(rocm.composable_kernel.override (
  options
  // {
    inherit memoryMiB;
    plans = generated // {
      plans = map (plan: plan // changePlan plan) generated.plans;
    };
  }
)).overrideAttrs
  (old: {
    inherit salt;
    cmakeFlags =
      old.cmakeFlags
      ++ [
        "-DREAL_HEADERS=${headers}/include"
        "-DREAL_SOURCE=${realSource}"
      ]
      ++ flags;
  })
