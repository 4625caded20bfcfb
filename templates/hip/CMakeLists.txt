cmake_minimum_required(VERSION 3.21)
# Without -DCMAKE_HIP_ARCHITECTURES, cmake builds for the GPUs of this machine.
project(hello-hip HIP)

add_executable(hello-hip main.hip)
install(TARGETS hello-hip)
