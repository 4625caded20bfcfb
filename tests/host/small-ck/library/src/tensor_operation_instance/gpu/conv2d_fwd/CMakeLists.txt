set(CONV_INSTANCES wmma_f16 wmma_f32 xdl_f16 xdl_f32 CACHE STRING "One source each")
list(TRANSFORM CONV_INSTANCES PREPEND conv_ OUTPUT_VARIABLE names)
expand_template(${names})
add_instance_library(device_conv2d_fwd_instance ${sources})
