"""torch_steps.py STEP: the steps of PyTorch's self-test. They end as those of step.h do."""

import sys
from collections.abc import Callable
from typing import Any

import torch

WRONG_VALUES = 3
# Of the largest value. f16 has three digits, and a wrong kernel has none.
TOLERANCE = 0.01

# Each operation, with the shapes of its arguments.
OPERATIONS: dict[str, tuple[Callable[..., Any], list[tuple[int, ...]]]] = {
    "product": (torch.matmul, [(48, 64), (64, 40)]),
    "convolution": (torch.nn.functional.conv2d, [(2, 8, 12, 12), (16, 8, 3, 3)]),
    "attention": (torch.nn.functional.scaled_dot_product_attention, [(1, 2, 32, 64)] * 3),
}


def list_gpus() -> int:
    # Unlike device_count, this says why there is none.
    torch.cuda.init()
    for index in range(torch.cuda.device_count()):
        properties = torch.cuda.get_device_properties(index)
        print("GPU", properties.gcnArchName, properties.name, sep="\t")
    return 0


def compare(name: str) -> int:
    operation, shapes = OPERATIONS[name]
    torch.manual_seed(0)
    arguments = [torch.randn(shape).half() for shape in shapes]
    expected = operation(*(argument.double() for argument in arguments))
    for kind, dtype in (("f32", torch.float32), ("f16", torch.float16)):
        found = operation(*(argument.to(dtype).cuda() for argument in arguments)).cpu().double()
        # Written so that a value which is not a number counts as wrong.
        if wrong := int((~((found - expected).abs() <= TOLERANCE * expected.abs().max())).sum()):
            print(f"{wrong} of {expected.numel()} values are wrong in {kind}")
            return WRONG_VALUES
    print(f"all {expected.numel()} values agree with the CPU's, in f32 and f16")
    return 0


if __name__ == "__main__":
    sys.exit(list_gpus() if sys.argv[1] == "gpus" else compare(sys.argv[1]))
