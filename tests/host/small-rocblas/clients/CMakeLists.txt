enable_language(Fortran)

# The recipe must disable both arms, as it does in rocBLAS.
if ( NOT WIN32 )
  message(FATAL_ERROR "This would look for a reference BLAS in /opt.")
else() # WIN32
  message(FATAL_ERROR "This would look for a reference BLAS in C:/.")
endif()

foreach(client rocblas-bench rocblas-test)
  add_executable(${client} client.cpp)
  target_link_libraries(${client} rocblas)
  set_target_properties(${client} PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
  install(TARGETS ${client})
endforeach()
install(FILES problems.yaml TYPE BIN)
