# The fake GPU itself, and what the programs do with several, or without an emulator.
pkgs: rocm: programs:
let
  inherit (pkgs) lib;
  inherit (import ./lib.nix pkgs) checkWith failsWith reaching;
  runWithoutGpu = pkgs.callPackage ../../../pkgs/programs/fake-gpu/run.nix { };
  check =
    name: checkWith pkgs.stdenvNoCC name [ (pkgs.callPackage ../../../pkgs/programs/fake-gpu { }) ];
  inherit (programs.gfx1151) selftest rocmPackages;
  table = lib.catAttrs "name" (lib.importJSON ../../../pkgs/gpus.json).gpus;
in
{
  rocminfo =
    reaching "built" { rocminfo = "built from ${rocm.rocminfo.version}, and lists fake GPUs"; }
      (
        check "rocminfo" ''
          without-gpu --gpu gfx1100 --gpu gfx90a ${lib.getExe rocm.rocminfo} >report
          test "$(sed -n 's/^  Name: *\(gfx[^ ]*\).*/\1/p' report | xargs)" = 'gfx1100 gfx90a'
          if ${lib.getExe rocm.rocminfo} >report; then exit 1; fi
          grep 'ROCk module is NOT loaded' report
        ''
      );

  fake-gpu-table = check "fake-gpu-table" ''
    for gpu in ${toString table}; do
      without-gpu --gpu $gpu ${lib.getExe rocmPackages.rocminfo} >report 2>&1 || true
      grep -q "^  Name: *$gpu " report || echo $gpu >>unlisted
    done
    # This HSA runtime is older than these.
    test "$(xargs <unlisted)" = 'gfx1250 gfx1250-strict gfx1154 gfx1170 gfx1171 gfx1172 gfx1251 gfx1310' || { cat unlisted && exit 1; }
  '';

  selftest-several-gpus = check "selftest-several-gpus" ''
    steps() {
      without-gpu --gpu gfx1036 --gpu gfx1151 --gpu gfx1151 --dispatches dispatches ${lib.getExe selftest} >report || true
      grep -v = report | grep -oE '^(fake GPU [0-9]: gfx[0-9]*|ok|skipped|[A-Z]{3,})' | uniq -c | xargs
      grep ' mirror_roots$' dispatches | cut -d' ' -f1 | sort | xargs
    }
    test "$(steps | xargs)" = '1 fake GPU 0: gfx1036 1 skipped 1 fake GPU 1: gfx1151 6 WRONG 1 fake GPU 2: gfx1151 6 WRONG 1 2'
    for filter in HIP_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES CUDA_VISIBLE_DEVICES; do
      test "$(export $filter=2; steps | xargs)" = '1 fake GPU 0: gfx1151 6 WRONG 2'
    done
  '';

  selftest-without-emulator = check "selftest-without-emulator" ''
    if ${lib.getExe selftest} >report; then exit 1; fi
    grep 'FAILED    finding the GPUs: hipGetDeviceCount: no ROCm-capable device' report
    if ${lib.getExe selftest} --emulated >report; then exit 1; fi
    grep 'There is no emulator in ${rocmPackages.sdk}: it has no lib/librocjitsu.so' report
    if ${lib.getExe programs.gfx1100.selftest-from-source} --emulated >report; then exit 1; fi
    grep 'not downloaded. Get it with `nix build .#rocmPackages_10-bin.gfx1100.sdk`' report
    test -e ${failsWith "There is no emulator" selftest.tests.emulated}
    test -e ${
      failsWith "There is no emulator" (
        runWithoutGpu {
          name = "true";
          gpus = [ "gfx1151" ];
          emulator = rocmPackages.sdk;
        } "true"
      )
    }
  '';
}
