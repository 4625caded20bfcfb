# Machines with several GPUs, in either order, and with none that a program has kernels for.
pkgs: forGpuTargets: kyojin:
let
  inherit (pkgs) lib;
  inherit (import ./lib.nix pkgs) checkWith reaching;
  check =
    name: shows: script:
    reaching "dispatched" shows (
      checkWith pkgs.stdenvNoCC name [ (pkgs.callPackage ../../../pkgs/programs/fake-gpu { }) ] ''
        export HOME=$TMPDIR
        # on GPU,… COMMAND…
        on() { without-gpu --gpu ''${1//,/ --gpu } --dispatches dispatches "''${@:2}" &>log; }
        used() { test "$(cut -d ' ' -f 1,2 dispatches | sort -u | xargs)" = "$1" || { cat log && exit 1; }; }
        ${script}
      ''
    );

  # The display GPU is left out, so this is gfx1151's own llama.cpp.
  inherit
    (forGpuTargets [
      "gfx1036"
      "gfx1151"
    ])
    llama-cpp
    ;
  generate = "${llama-cpp}/bin/llama-completion --model ${llama-cpp.selftest.models.q4_0} --prompt a --n-predict 2";
  twoFamilies = forGpuTargets [
    "gfx1151"
    "gfx1201"
  ];
in
{
  own-gpus = check "own-gpus" { } ''
    on gfx1036,gfx1151 ${generate}
    used '1 gfx1151'
    on gfx1151,gfx1201 ${generate}
    used '0 gfx1151'
    on gfx1201,gfx1151,gfx1100,gfx1151 ${generate} --tensor-split 1,1
    used '1 gfx1151 3 gfx1151'
    ROCR_VISIBLE_DEVICES=2 on gfx1201,gfx1151,gfx1151 ${generate}
    used '2 gfx1151'

    if on gfx1201 ${generate}; then exit 1; fi
    grep -F 'kernels for (gfx1151) was found. This machine has gfx1201.' log
    if ${generate} 2>log; then exit 1; fi
    grep 'amdgpu is not loaded' log
    HIP_VISIBLE_DEVICES=-1 on gfx1201 ${generate}
    used ""
    ${llama-cpp}/bin/llama-server --help >/dev/null

    mkdir model && touch model/config.json
    if on gfx1201 ${lib.getExe kyojin.onBinaries} --model model; then exit 1; fi
    grep -F 'This machine has gfx1201.' log
  '';

  multiarch = check "multiarch" { } ''
    if on gfx1201,gfx1036,gfx1151 ${lib.getExe twoFamilies.selftest}; then exit 1; fi
    test "$(grep -c ^WRONG log)" = 12 || { cat log && exit 1; }
    used '0 gfx1201 2 gfx1151'
    grep -m 1 '^0 gfx1201 Cijk_' dispatches
    grep -m 1 '^2 gfx1151 Cijk_' dispatches
  '';
}
