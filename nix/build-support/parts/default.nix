# Builds a cmake package as parts that compile its objects, and a final build that archives them.
# docs/composable-kernel.md describes the plan.
{
  lib,
  python3,
  runCommand,
  runtimeShell,
  writeText,
}:

{
  base,
  # `parts`, `shares`, `costs` and `gpus`.
  plan,
  # In place of each part's planned budget.
  memoryMiB ? null,
}:
let
  runner = lib.fileset.toSource {
    root = ./.;
    fileset = lib.fileset.fileFilter (file: file.hasExt "py") ./.;
  };
  planFile = writeText "parts-plan.json" (builtins.toJSON plan);

  part =
    {
      name,
      memory_mib,
      big_parallel,
      ...
    }:
    base.overrideAttrs (old: {
      pname = "${old.pname}-${name}";
      # The measurements differ from run to run, so they are kept apart from the objects.
      outputs = [
        "out"
        "records"
      ];
      cmakeFlags = old.cmakeFlags ++ [ "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON" ];
      # A run path would end up inside compressed GPU code, where it cannot be erased.
      env = old.env // {
        NIX_NO_SELF_RPATH = "1";
      };

      # No postBuild, checks or install: they expect the whole build.
      buildPhase = ''
        runHook preBuild
        ${lib.getExe python3} -B ${runner}/build_part.py --plan ${planFile} --part ${lib.escapeShellArg name} \
          --cores "$NIX_BUILD_CORES" --memory-mib ${toString (lib.defaultTo memory_mib memoryMiB)} \
          --objects "$out" --records "$records"
      '';
      doCheck = false;
      doInstallCheck = false;
      dontInstall = true;
      dontFixup = true;
      # Better to fail here than in the final build.
      disallowedReferences = [
        "out"
        "records"
      ];
      requiredSystemFeatures = lib.optional big_parallel "big-parallel";
    });
  parts = lib.listToAttrs (map (planned: lib.nameValuePair planned.name (part planned)) plan.parts);
  partObjects = lib.attrValues parts;
in
base.overrideAttrs (old: {
  inherit partObjects;
  cmakeFlags =
    old.cmakeFlags
    ++ map (language: "-DCMAKE_${language}_COMPILER_LAUNCHER=${runtimeShell};${./take-object.sh}") [
      "C"
      "CXX"
      "HIP"
    ];
  preBuild = ''
    ${toString old.preBuild or ""}
    export buildFolder=$PWD
  '';
  disallowedReferences = partObjects;
  requiredSystemFeatures = [ ];

  passthru = old.passthru // {
    inherit base parts;
    # Every part's measurements. They are both a profile and an inventory for `ck plan`.
    records = runCommand "${old.pname}-records.csv" { } ''
      awk 'NR == 1 || FNR > 1' ${toString (lib.catAttrs "records" partObjects)} >"$out"
    '';
  };
})
