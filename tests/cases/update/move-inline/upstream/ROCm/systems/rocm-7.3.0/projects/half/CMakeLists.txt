project(half)
