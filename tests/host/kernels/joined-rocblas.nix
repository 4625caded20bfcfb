# The flake's join of real parts: Debian's library as the host build, and two shards that the tool splits from its Tensile files.
pkgs: scopes: tool:
let
  inherit (pkgs) lib;
  debians = scopes.fromDebian.rocblas;
  gpuTargets = [
    "gfx1030"
    "gfx1100"
  ];
  host =
    pkgs.runCommand "rocblas-host"
      {
        passthru = { inherit gpuTargets; };
        outputs = [ "out" ];
      }
      ''
        mkdir -p $out/lib/rocblas
        cp -r ${debians}/include $out
        cp -P ${debians}/lib/librocblas.so* $out/lib
        # Debian's library has its version in the path to its kernels.
        ln -s . $out/lib/rocblas/$(ls ${debians}/lib/rocblas)
      '';
  split =
    pkgs.runCommand "rocblas-split" { }
      "${tool} shards split ${debians}/lib/rocblas/*/library --out $out";
  shardOf =
    gpu:
    pkgs.runCommand "rocblas-shard-${gpu}" { }
      "mkdir -p $out/lib/rocblas; cp -r ${split}/${gpu} $out/lib/rocblas/library";
in
(pkgs.rocmPackages_10.forGpuTargets gpuTargets).rocblas.join {
  inherit host;
  shards = lib.genAttrs gpuTargets shardOf;
}
