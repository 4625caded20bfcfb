# Laid out like composable_kernel, with the lines that the recipe edits.
cmake_minimum_required(VERSION 3.21)
project(small_ck CXX)
set(CMAKE_CXX_STANDARD 20)
include(cmake/EnableCompilerWarnings.cmake)
find_package(ROCmCMakeBuildTools REQUIRED)
include(ROCMCheckTargetIds)
rocm_check_target_ids(SUPPORTED_GPU_TARGETS TARGETS ${GPU_ARCHS})
find_package(hip REQUIRED)
link_libraries(hip::device)
# These make an object independent of the folder that it is built in, so that builds can be compared.
add_compile_options(-fuse-cuid=none -ffile-prefix-map=${CMAKE_SOURCE_DIR}=.)

add_subdirectory(library/src/utility)
add_subdirectory(library/src/tensor_operation_instance/gpu)
add_subdirectory(profiler)
install(DIRECTORY include/ck DESTINATION include)
