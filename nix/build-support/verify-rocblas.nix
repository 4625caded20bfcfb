# Fails unless rocBLAS holds code for every target that it was built for. It needs no GPU.
{
  lib,
  runCommand,
  rocm-scope,
  rocblas,
}:

runCommand "${rocblas.pname}-verified" { nativeBuildInputs = [ rocm-scope ]; } ''
  rocm-scope shards verify ${rocblas} --targets ${lib.escapeShellArg rocblas.amdgpu_targets} | tee "$out"
''
