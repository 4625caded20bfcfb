set(ROCM_PATH /opt/rocm)
