option(OLD)
find_package(A REQUIRED)
