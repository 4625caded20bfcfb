project(clr)
