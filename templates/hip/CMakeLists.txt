cmake_minimum_required(VERSION 3.21)
set(CMAKE_HIP_ARCHITECTURES gfx1151 CACHE STRING "The GPUs to build for")
project(hello-hip HIP)

add_executable(hello-hip main.hip)
install(TARGETS hello-hip)
