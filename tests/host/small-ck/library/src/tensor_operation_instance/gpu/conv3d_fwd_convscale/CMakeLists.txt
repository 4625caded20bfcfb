# Of a family that MIOpen does not use.
set(name conv_convscale_f8)
configure_file(../conv2d_fwd/instance.cpp.in ${name}.cpp @ONLY)
add_instance_library(device_conv3d_fwd_convscale_instance ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
