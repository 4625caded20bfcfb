# OLD
find_package(A REQUIRED)
find_package(B 2
 REQUIRED)
find_package(C)
FetchContent_Declare(d URL x)
