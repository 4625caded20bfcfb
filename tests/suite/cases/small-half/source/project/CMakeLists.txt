set(COMPILER clang)
