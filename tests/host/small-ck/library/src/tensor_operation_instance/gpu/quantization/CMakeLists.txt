# Its convolutions get it past upstream's filter for MIOpen, but no archive of that build takes it.
set(name conv_quantization_i8)
configure_file(../conv2d_fwd/instance.cpp.in ${name}.cpp @ONLY)
add_instance_library(device_quantization_instance ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
