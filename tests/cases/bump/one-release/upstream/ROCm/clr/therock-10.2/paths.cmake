set(ROCM_PATH /opt/rocm/core)
