# A few kernels with the options, targets and install layout of rocBLAS.
cmake_minimum_required(VERSION 3.20)
project(rocblas VERSION 5.0 LANGUAGES CXX)

add_subdirectory(library/src)
if(BUILD_CLIENTS_BENCHMARKS OR BUILD_CLIENTS_TESTS)
  add_subdirectory(clients)
endif()
