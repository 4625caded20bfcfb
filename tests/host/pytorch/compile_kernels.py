"""The compiles that torch and Triton do at run time."""

import torch
import triton
from triton.runtime.build import compile_module_from_src

# Triton builds its launcher in this way, and needs no GPU to compile a kernel.
launcher = """
#include <Python.h>
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "launcher", "built"};
PyMODINIT_FUNC PyInit_launcher(void) { return PyModule_Create(&module); }
"""
assert compile_module_from_src(launcher, "launcher").__doc__ == "built"


@triton.jit
def fill(pointer):
    triton.language.store(pointer, 1.0)


source = triton.compiler.ASTSource(fill, {"pointer": "*fp32"})
kernel = triton.compile(source, target=triton.backends.compiler.GPUTarget("hip", "gfx1151", 32))
assert kernel.asm["hsaco"].startswith(b"\x7fELF") and b"gfx1151" in kernel.asm["hsaco"]


def function(x):
    return (x.sin() + 1).relu().sum()


x = torch.rand(1000)
torch.testing.assert_close(torch.compile(function, fullgraph=True)(x), function(x))
assert torch._inductor.metrics.generated_kernel_count > 0
