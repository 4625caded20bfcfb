find_package(hip REQUIRED CONFIG)

add_library(rocblas SHARED axpy.cpp handle.cpp)
set_target_properties(rocblas PROPERTIES VERSION 5.0 SOVERSION 5)
target_link_libraries(rocblas PRIVATE hip::device)
target_compile_definitions(rocblas PRIVATE PREFIX="${CMAKE_INSTALL_PREFIX}")
# Absolute, so that the installed cmake files name the build's own output.
target_include_directories(rocblas PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/library/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_PREFIX}/include>)

find_package(small_hipblaslt QUIET CONFIG)
if(BUILD_WITH_HIPBLASLT AND small_hipblaslt_FOUND)
  target_link_libraries(rocblas PRIVATE -Wl,--no-as-needed roc::hipblaslt)
endif()

if(BUILD_WITH_TENSILE)
  find_package(Tensile REQUIRED CONFIG)
  TensileCreateLibraryFiles(logic ${CMAKE_BINARY_DIR}/Tensile ARCHITECTURE ${GPU_TARGETS} CPU_THREADS ${Tensile_CPU_THREADS})
  add_dependencies(rocblas TENSILE_LIBRARY_TARGET)
  install(DIRECTORY ${CMAKE_BINARY_DIR}/Tensile/library DESTINATION ${ROCBLAS_TENSILE_LIBRARY_DIR})
endif()

install(TARGETS rocblas EXPORT rocblas)
install(EXPORT rocblas NAMESPACE roc:: FILE rocblas-config.cmake DESTINATION lib/cmake/rocblas)
install(DIRECTORY ../include/ DESTINATION include)
