project(rocprofiler-register)
