#include <cstdio>

extern "C" const char *hipblaslt_file();

int main() { std::puts(hipblaslt_file()); }
