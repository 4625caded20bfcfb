"""What a user does first. The check starts it with an empty environment."""

import importlib.metadata

import torch
import torchvision
import triton
from triton.runtime.build import compile_module_from_src

import rocm_sdk

assert rocm_sdk.hipblas.blas() == 7
assert importlib.metadata.version("rocm") == "1"

left, right = torch.rand(64, 32), torch.rand(32, 16)
torch.testing.assert_close(left @ right, torch.from_numpy(left.numpy() @ right.numpy()))

boxes = torch.tensor([[0.0, 0, 9, 9], [0, 0, 9, 8], [20, 20, 30, 30]])
assert torchvision.ops.nms(boxes, torch.tensor([0.9, 0.8, 0.7]), 0.5).tolist() == [0, 2]
assert torchvision.transforms.functional.to_pil_image(torch.zeros(3, 4, 5)).size == (5, 4)

# This starts torch_shm_manager.
torch.multiprocessing.set_sharing_strategy("file_system")
assert torch.ones(2).share_memory_().is_shared()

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
