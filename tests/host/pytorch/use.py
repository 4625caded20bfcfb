"""What a user does first. The check starts it with an empty environment."""

import importlib.metadata

import torch
import torchvision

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
