project(hipcc)
