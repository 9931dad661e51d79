"""Weights as stored: large matrices in 8 bits with a scale for each unit, small ones in 16."""

import torch
from torch import Tensor, nn

_SCALE = ".scale"


def to_stored(module: nn.Module) -> dict[str, Tensor]:
    stored = {}
    for name, tensor in module.state_dict().items():
        tensor = tensor.cpu().contiguous()
        if "weight" in name and is_large(tensor):
            inputs = -1 if tensor.dim() == 2 else -2  # torch's layers, or ours
            tensor, stored[name + _SCALE] = in_8_bits(tensor, inputs)
        elif "weight" in name:
            tensor = tensor.half()
        stored[name] = tensor
    return stored


def is_large(weight: Tensor) -> bool:
    return weight.dim() > 1 and min(weight.shape[-2:]) >= 8


def in_8_bits(weight: Tensor, inputs: int) -> tuple[Tensor, Tensor]:
    """Whole numbers, and their scale along the dimension of the `inputs`."""
    scale = weight.abs().amax(inputs, keepdim=True).clamp(min=1e-12) / 127
    return (weight / scale).round().to(torch.int8), scale


def load_stored(module: nn.Module, stored: dict[str, Tensor]) -> None:
    module.load_state_dict(
        {
            name: tensor * stored[name + _SCALE] if tensor.dtype == torch.int8 else tensor
            for name, tensor in stored.items()
            if not name.endswith(_SCALE)
        }
    )


def round_as_stored(module: nn.Module) -> None:
    """So that a score is that of the weights which are saved."""
    load_stored(module, to_stored(module))
