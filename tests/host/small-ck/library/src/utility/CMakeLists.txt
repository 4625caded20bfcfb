add_library(utility STATIC utility.cpp)
target_compile_options(utility PRIVATE --offload-host-only --offload-arch=gfx1151)
clang_tidy_check(utility)
install(TARGETS utility)
