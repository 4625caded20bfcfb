# Makes a program from one file that is written as those in `steps` are, with a scope's HIP.
{
  lib,
  runCommandCC,
  clr,
}:
source:
{
  inputs ? [ ],
  # By the names that the linker takes.
  libraries ? [ ],
  flags ? [ ],
}:
let
  headers = lib.fileset.toSource {
    root = ./steps;
    fileset = lib.fileset.fileFilter (file: file.hasExt "h") ./steps;
  };
  gpus = clr.localGpuTargets or clr.gpuTargets;
  compiler =
    if lib.hasSuffix ".hip" (baseNameOf source) then
      [ "${clr}/bin/hipcc" ] ++ map (gpu: "--offload-arch=${gpu}") gpus
    else
      [ "$CXX -D__HIP_PLATFORM_AMD__" ];
  buildInputs = [ clr ] ++ inputs;
  includes = map (input: "-isystem ${lib.getDev input}/include") buildInputs;
  links = map (library: "-l${library}") (libraries ++ [ "amdhip64" ]);
in
runCommandCC "step-${baseNameOf source}" { inherit buildInputs; } ''
  ${toString compiler} -std=c++20 -O1 -fPIC -I${headers} ${toString (includes ++ flags)} -c ${source} -o step.o
  # stdenv's linker gives it the run paths of its inputs.
  $CXX step.o ${toString links} -o "$out"
''
