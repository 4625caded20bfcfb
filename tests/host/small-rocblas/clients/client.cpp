#include <cstdio>
#include <rocblas.h>

int main() { std::puts(rocblas_kernel_folder()); }
