import os
from types import SimpleNamespace

if "ON_GPU" in os.environ:
    import torch

    torch.cuda.init = lambda: None
    torch.cuda.device_count = lambda: 1
    torch.cuda.get_device_properties = lambda _: SimpleNamespace(gcnArchName="gfx1151", name="the CPU")
    torch.Tensor.cuda = lambda tensor: getattr(torch, os.environ["ON_GPU"])(tensor)
