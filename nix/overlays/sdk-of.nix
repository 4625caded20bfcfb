# The SDK of a scope of AMD's binaries. What is built with it is for the scope's GPUs, and not for all of the archive's.
scope: scope.sdk // { gpuTargets = scope.clr.localGpuTargets; }
