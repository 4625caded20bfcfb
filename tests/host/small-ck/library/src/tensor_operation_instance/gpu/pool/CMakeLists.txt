# Real instances, from the installed headers of composable_kernel.
add_instance_library(device_pool_instance max_pool_bwd_f16.cpp pool2d_fwd_f32.cpp)
target_include_directories(device_pool_instance SYSTEM PRIVATE ${REAL_HEADERS})
