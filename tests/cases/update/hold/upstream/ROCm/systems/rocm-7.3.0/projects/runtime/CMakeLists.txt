project(runtime)
