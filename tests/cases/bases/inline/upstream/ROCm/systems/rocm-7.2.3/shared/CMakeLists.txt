project(shared)
