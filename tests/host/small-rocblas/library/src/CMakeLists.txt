list(TRANSFORM GPU_TARGETS PREPEND --offload-arch= OUTPUT_VARIABLE offload_flags)

add_library(rocblas SHARED axpy.cpp handle.cpp)
set_target_properties(rocblas PROPERTIES VERSION 5.0 SOVERSION 5)
target_compile_options(rocblas PRIVATE ${offload_flags} $<$<BOOL:${BUILD_OFFLOAD_COMPRESS}>:--offload-compress>)
target_compile_definitions(rocblas PRIVATE PREFIX="${CMAKE_INSTALL_PREFIX}")
target_link_options(rocblas PRIVATE ${offload_flags})
# Absolute, so that the installed cmake files name the build's own output.
target_include_directories(rocblas PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/library/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_PREFIX}/include>)

if(BUILD_WITH_TENSILE)
  # Like Tensile's own cmake, this makes no target when told to skip.
  if(NOT "$ENV{TENSILE_SKIP_LIBRARY}")
    add_custom_target(TENSILE_LIBRARY_TARGET VERBATIM COMMAND
      python3 ${CMAKE_CURRENT_SOURCE_DIR}/tensile.py ${CMAKE_BINARY_DIR}/Tensile/library ${CMAKE_INSTALL_PREFIX} ${GPU_TARGETS})
  endif()
  add_dependencies(rocblas TENSILE_LIBRARY_TARGET)
  install(DIRECTORY ${CMAKE_BINARY_DIR}/Tensile/library DESTINATION ${ROCBLAS_TENSILE_LIBRARY_DIR})
endif()

install(TARGETS rocblas EXPORT rocblas)
install(EXPORT rocblas NAMESPACE roc:: FILE rocblas-config.cmake DESTINATION lib/cmake/rocblas)
install(DIRECTORY ../include/ DESTINATION include)
