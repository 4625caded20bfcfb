# As upstream's, these sources exist only once make has run. So does the header, from a target of its own.
foreach(size 32 64 96 128 160 192)
  add_custom_command(OUTPUT fmha_d${size}.cpp VERBATIM
    COMMAND sed s/SIZE/${size}/g ${CMAKE_CURRENT_SOURCE_DIR}/instance.cpp.in > fmha_d${size}.cpp)
  list(APPEND sources ${CMAKE_CURRENT_BINARY_DIR}/fmha_d${size}.cpp)
endforeach()
add_custom_target(generate_header VERBATIM COMMAND echo "constexpr float scale = 2" $<SEMICOLON> > scale.hpp)
add_instance_library(device_mha_instance ${sources})
add_dependencies(device_mha_instance generate_header)
