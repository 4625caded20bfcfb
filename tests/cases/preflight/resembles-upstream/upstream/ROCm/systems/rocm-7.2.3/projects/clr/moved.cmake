if(NOT WIN32)
  set(OS unix)
endif()

add_library(a a.c)
install(TARGETS a)
if(UNIX)
  add_compile_options(-Werror)
endif()
