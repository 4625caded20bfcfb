# With TENSILE_SKIP_LIBRARY, Tensile makes neither its target nor its folder. rocBLAS needs both.
if(NOT TARGET TENSILE_LIBRARY_TARGET)
  add_custom_target(TENSILE_LIBRARY_TARGET)
  file(MAKE_DIRECTORY "${CMAKE_BINARY_DIR}/Tensile/library")
endif()
