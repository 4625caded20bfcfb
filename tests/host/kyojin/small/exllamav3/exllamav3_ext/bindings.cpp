#include <Python.h>
#include <hip/hip_runtime.h>
#include <only-in-hipsparse.h>

#ifndef EXL3_HIP_STG_PAD
#error Upstream's default is missing.
#endif

__global__ void twice(float* values) { values[threadIdx.x] *= 2; }

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "exllamav3_ext"};
PyMODINIT_FUNC PyInit_exllamav3_ext() { return PyModule_Create(&definition); }
