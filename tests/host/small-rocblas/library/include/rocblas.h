// The folder in which the loaded library would look for its kernels.
extern "C" const char *rocblas_kernel_folder();
