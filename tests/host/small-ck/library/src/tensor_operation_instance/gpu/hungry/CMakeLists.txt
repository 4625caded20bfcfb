expand_template(hungry_1 hungry_2 hungry_3 hungry_4 hungry_5 hungry_6)
add_instance_library(device_hungry_instance ${sources})
target_compile_options(device_hungry_instance PRIVATE --offload-host-only -fconstexpr-steps=100000000)
