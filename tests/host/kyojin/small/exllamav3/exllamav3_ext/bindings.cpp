// As in Kyojin, the host's compiler gets this file, and a header of HIP comes before one that includes <format>.
#include <hip/hip_fp16.h>

#include <Python.h>
#include <only-in-hipsparse.h>

#include <chrono>

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "exllamav3_ext"};
PyMODINIT_FUNC PyInit_exllamav3_ext() { return PyModule_Create(&definition); }
