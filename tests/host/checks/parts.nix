# composable_kernel's parts and their merge, against an unsplit build.
pkgs: rocm: smallCk: tool:
let
  inherit (import ./lib.nix pkgs) checkWith showing;
  check = name: checkWith pkgs.stdenv name [ ];
  objectsOf = package: "find ${toString package.partObjects} -type f -printf '%f\\n' | sort";

  sameAsUnsplit = package: ''
    for archive in $(cd ${package.base}/lib && echo *.a); do
      mkdir -p whole/$archive merged/$archive
      ar x --output whole/$archive ${package.base}/lib/$archive
      ar x --output merged/$archive ${package}/lib/$archive
    done
    diff -r whole merged
    # Each object is in exactly one part, and the parts hold nothing else.
    diff <(find whole -type f -printf '%f\n' | sort) <(${objectsOf package})
  '';

  planned = smallCk { };
  # The plan knows neither the new sources nor utility's target, and still lists pool and conv_xdl_f32.
  outdated = smallCk {
    flags = [
      "-DOPERATIONS=conv2d_fwd;mha;hungry"
      "-DCONV_INSTANCES=wmma_f16;wmma_f32;wmma_i8;wmma_bf16;xdl_f16"
    ];
  };
  quick = smallCk { flags = [ "-DOPERATIONS=conv2d_fwd" ]; };
  forMiopen =
    options:
    smallCk {
      inherit options;
      flags = [ "-DOPERATIONS=conv2d_fwd;conv3d_fwd_convscale;mha;quantization" ];
    };
  general = forMiopen {
    gpuTargets = [
      "gfx906"
      "gfx90a"
      "gfx11-generic"
    ];
  };
in
{
  ck-only-what-miopen-links = check "ck-only-what-miopen-links" ''
    instancesOf() { find "$@" -name '*.o' ! -name utility.cpp.o -printf '%f\n' | sort | xargs; }
    used='conv_wmma_f16.cpp.o conv_wmma_f32.cpp.o conv_xdl_f16.cpp.o conv_xdl_f32.cpp.o'
    test "$(instancesOf ${toString (forMiopen { }).partObjects})" = "$used"
    test "$(instancesOf ${
      toString (forMiopen { extraFamilies = [ "convscale" ]; }).partObjects
    })" = "conv_convscale_f8.cpp.o $used"
    # MIOpen has no plugin for it.
    test -z "$(instancesOf ${toString (forMiopen { gpuTargets = [ "gfx1103" ]; }).partObjects})"
    test -f ${forMiopen { gpuTargets = [ "gfx1103" ]; }}/include/ck/ck.hpp
  '';

  ck-archive-for-each-gpu = checkWith pkgs.stdenv "ck-archive-for-each-gpu" [ pkgs.cmake ] ''
    test "$(find ${general}/lib -name 'libdevice_conv*' -type f | wc -l)" = 1
    cat >CMakeLists.txt <<'EOF'
    cmake_minimum_required(VERSION 3.21)
    project(user NONE)
    foreach(gpu gfx90a gfx1100 gfx1151)
      include(${general}/lib/cmake/composable_kernel/composable_kerneldevice_conv_operations_''${gpu}Targets.cmake)
      get_target_property(archive composable_kernel::device_conv_operations_''${gpu} LOCATION)
      execute_process(COMMAND ar t ''${archive} COMMAND grep conv_wmma_f16 COMMAND_ERROR_IS_FATAL ANY)
    endforeach()
    EOF
    cmake -B build
    test -z "$(find ${general}/lib -name '*gfx906*' -o -name '*gfx1201*')"
  '';

  ck-parts =
    showing
      {
        composable_kernel = "parts and merge built, on a small project of ours";
        composable_kernel_base = "built on a small project of ours";
      }
      (
        check "ck-parts" ''
          ${sameAsUnsplit planned}
          test "$(find merged -type f | wc -l)" = 13
          test "$(find ${toString planned.partObjects} -type d -name device_mha_instance.dir | wc -l)" -gt 1
          nm --demangle merged/*/pool2d_fwd_f32.cpp.o | grep -c DevicePool2dFwd_NHWC_NHWC
          objcopy --dump-section .hip_fatbin=bundle merged/*/conv_xdl_f16.cpp.o unused
          ${rocm.rocm-toolchain}/bin/clang-offload-bundler --type=o --list --input=bundle | grep gfx90a

          # The records are all that the next plan needs.
          ${tool} ck plan --inventory ${planned.records} --profile ${planned.records} |
            grep 'Costs: 13 measured, 0 from a lower bound, 0 estimated'
        ''
      );

  ck-outdated-plan = check "ck-outdated-plan" ''
    ${sameAsUnsplit outdated}
    test -f merged/*/conv_wmma_i8.cpp.o -a -f merged/*/hungry_6.cpp.o
  '';

  ck-final-build-never-compiles = check "ck-final-build-never-compiles" ''
    grep 'No part has .*conv_.*\.cpp\.o, and the final build compiles nothing' ${
      (quick.assembly.overrideAttrs (old: {
        cmakeFlags = old.cmakeFlags ++ [ "-DCONV_INSTANCES=wmma_f16;only_here" ];
        buildPhase = "runHook preBuild; if make >$out 2>&1; then exit 1; fi";
        dontInstall = true;
        disallowedReferences = [ ];
      }))
    }
  '';
}
