# What rocBLAS asks of Tensile's cmake package.
set(Tensile_ROOT ${CMAKE_CURRENT_LIST_DIR})
add_library(TensileHost STATIC ${Tensile_ROOT}/host.cpp)

function(TensileCreateLibraryFiles logic folder)
  cmake_parse_arguments(given "MERGE_FILES;SEPARATE_ARCHITECTURES;LAZY_LIBRARY_LOADING"
    "CODE_OBJECT_VERSION;COMPILER;LIBRARY_FORMAT;CPU_THREADS" ARCHITECTURE ${ARGN})
  if(NOT given_CPU_THREADS)
    message(FATAL_ERROR "Tensile would start a worker for every CPU.")
  endif()
  # Like Tensile's own, this makes no target when told to skip.
  if(NOT "$ENV{TENSILE_SKIP_LIBRARY}")
    add_custom_target(TENSILE_LIBRARY_TARGET VERBATIM COMMAND
      python3 ${Tensile_ROOT}/tensile.py ${folder}/library ${CMAKE_INSTALL_PREFIX} ${given_ARCHITECTURE})
  endif()
endfunction()
