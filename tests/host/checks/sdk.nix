# The flake's SDK package on archives that are made from Debian's toolchain.
pkgs:
let
  inherit (pkgs) lib;
  archives = pkgs.runCommand "sdk-archives" {
    nativeBuildInputs = [
      pkgs.patchelf
      pkgs.zip
    ];
  } "bash ${../make-sdk.sh} $out";
  inherit (pkgs) gcc-unwrapped glibc;
  inherit (import ./lib.nix pkgs) ldd;
  sdkOf =
    target: file: extras:
    pkgs.rocm-sdk.override {
      fetchurl = { url, ... }: "${archives}/${url}";
      source = {
        outPath = "${archives}/${file}";
        pin = pkgs.rocmPackages_10.sources.rocm-sdk.pin // {
          inherit target;
          extra_files = map (url: { inherit url; }) extras;
        };
      };
    };
  wheel = name: "rocm_sdk_${name}-10.1.0-py3-none-linux_x86_64.whl";
  tarball = sdkOf "gfx1151" "therock-dist-linux-gfx1151-10.1.0.tar.gz" [ ];

  check =
    name:
    { sdk, gpus }:
    pkgs.runCommand "check-${name}" { } ''
      for compiler in hipcc amdclang++; do
        env -i ${sdk}/bin/$compiler --offload-arch=gfx1151 -v -H ${../../../templates/hip/main.hip} -o hello 2>log || { cat log; exit 1; }
        grep -q -- '-mlink-builtin-bitcode ${sdk}/[^ ]*/ocml.bc' log
        grep -q '^\. ${sdk}/.*/hip_runtime.h$' log
        grep -q '^\.* ${gcc-unwrapped}/.*/cstdint$' log
        patchelf --print-interpreter hello | grep ${glibc}
        ${ldd} ./hello | grep 'libamdhip64.*${sdk}'
      done
      test -f ${sdk}/.kpack/blas_lib_gfx1151.kpack
      cmp ${sdk}/lib/libhsa-runtime64.so.1 /debian-whole/usr/lib/x86_64-linux-gnu/libhsa-runtime64.so.1
      hello=${pkgs.callPackage ../../../templates/hip/package.nix { rocm-sdk = sdk; }}/bin/hello-hip
      test "$(grep -ao 'amdhsa--gfx[0-9a-f]*' $hello | cut -c9- | sort -u | xargs)" = '${gpus}'
      touch $out
    '';
in
{
  inherit archives tarball;
  checks =
    lib.mapAttrs check {
      sdk-tarball = {
        sdk = tarball;
        gpus = "gfx1151";
      };
      sdk-wheels = {
        sdk = sdkOf "gfx120X-all" (wheel "core") [ (wheel "devel") ];
        gpus = "gfx1200 gfx1201";
      };
    }
    // {
      sdk-core-wheel = pkgs.runCommand "check-sdk-core-wheel" { } ''
        env -i ${
          sdkOf "gfx1151" "core-alone.whl" [ ]
        }/bin/hipcc --offload-arch=gfx1151 --genco ${../../../templates/hip/main.hip} -o $out
      '';
    };
}
