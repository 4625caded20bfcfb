if(NOT WIN32)
  set(OS unix)
endif()
add_compile_options(-Werror -Wall)

add_library(a a.c)
install(TARGETS a)
if(A)
  a()
endif()

b()
c()
