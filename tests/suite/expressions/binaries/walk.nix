# What is wrong with the scopes of AMD's binaries of one release, as a list of sentences.
{
  pkgs,
  scopes,
  manifest,
}:
let
  inherit (pkgs) lib;
  gpus = lib.filter (gpu: gpu.scope) (lib.importJSON ../../../../pkgs/gpus.json).gpus;
  works = value: (builtins.tryEval (builtins.seq value true)).success;
  expect = what: holds: lib.optional (!holds) what;

  problemsOf =
    gpu:
    let
      scope = scopes.${gpu.name};
      pin = manifest.tarballs.${gpu.tarball};
      family = lib.catAttrs "name" (lib.filter (other: other.tarball or null == gpu.tarball) gpus);
      archive = lib.head scope.rocblas.sdk.archives;
    in
    map (what: "${gpu.name}: ${what}") (
      if !gpu ? tarball then
        expect "it throws" (!works scope)
      else
        expect "the archive is the pinned one" (
          archive.urls == [ pin.url ] && archive.outputHash == pin.hash
        )
        ++ expect "the family has one tree" (scope.clr.sdk.drvPath == scopes.${gpu.tarball}.sdk.drvPath)
        ++ expect "consumers build for it alone" (scope.clr.localGpuTargets == [ gpu.name ])
        ++ expect "the tree names its family" (
          scope.sdk.gpuTargets == family && scope.clr.gpuTargets == family
        )
        ++ expect "the family's scope has all of it" (
          lib.subtractLists scopes.${gpu.tarball}.clr.localGpuTargets family == [ ]
        )
    );
in
lib.concatMap problemsOf gpus
