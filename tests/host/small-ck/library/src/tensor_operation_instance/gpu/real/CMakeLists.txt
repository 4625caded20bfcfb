# Upstream's own instances, with its inlining flags.
file(GLOB sources ${REAL_SOURCE}/library/src/tensor_operation_instance/gpu/max_pool_bwd/*.cpp)
add_instance_library(device_real_instance ${sources})
target_include_directories(device_real_instance SYSTEM PRIVATE ${REAL_SOURCE}/include ${REAL_SOURCE}/library/include)
target_compile_options(device_real_instance PRIVATE -w "SHELL:-mllvm -amdgpu-early-inline-all=true" "SHELL:-mllvm -amdgpu-function-calls=false")
