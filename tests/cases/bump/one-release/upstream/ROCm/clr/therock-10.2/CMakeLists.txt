project(clr)
find_package(rocprofiler-register REQUIRED)
find_package(Valgrind QUIET)
