# The flake's join of real parts: Debian's hipBLASLt as the host build, and two shards that the tool splits from its files.
pkgs: scopes: tool:
let
  inherit (pkgs) lib;
  inherit (scopes.perGpu) clr hipblaslt roctracer;
  gpuTargets = [
    "gfx1100"
    "gfx1151"
  ];
  host =
    pkgs.runCommand "hipblaslt-host"
      {
        passthru = { inherit gpuTargets; };
        outputs = [ "out" ];
        nativeBuildInputs = [ pkgs.patchelf ];
      }
      ''
        mkdir -p $out/lib
        cp -r ${hipblaslt}/include $out
        cp -P --no-preserve=mode ${hipblaslt}/lib/libhipblaslt.so* $out/lib
        # Debian has none for the older HIP, but this one asks for nothing that it lacks.
        library=$(realpath $out/lib/libhipblaslt.so)
        patchelf --replace-needed libamdhip64.so.7 libamdhip64.so.6 $library
        patchelf --set-rpath ${
          lib.makeLibraryPath [
            clr
            roctracer
          ]
        } $library
      '';
  split = pkgs.runCommand "hipblaslt-split" { } ''
    ${tool} shards split /debian-whole/usr/lib/x86_64-linux-gnu/hipblaslt/library --out all
    mkdir $out
    mv ${toString (map (gpu: "all/${gpu}") gpuTargets)} $out
  '';
  shardOf =
    gpu:
    pkgs.runCommand "hipblaslt-shard-${gpu}" { }
      "mkdir -p $out/lib/hipblaslt; cp -r ${split}/${gpu} $out/lib/hipblaslt/library";
in
(pkgs.rocmPackages_10.forGpuTargets gpuTargets).hipblaslt.join {
  inherit host;
  shards = lib.genAttrs gpuTargets shardOf;
}
