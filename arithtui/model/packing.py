"""Faster products on x86 CPUs, with the same weights laid out once for their kernel."""

from concurrent.futures import ThreadPoolExecutor

import torch
from torch import Tensor, nn

# float16's rounding of numbers near zero, which is below float32's own error in a product.
_TOLERANCE = 2.0**-25
_QUICKER_BY_PRODUCT = 1600  # inputs, up to which a product with the identity beats unpacking
_USUAL_TOKENS = 64  # of a pass; oneDNN chooses its layout for that many


class PackedLinear(nn.Module):
    """A linear layer that gives no gradients."""

    def unpacked(self) -> Tensor:
        """[outputs, inputs]."""
        raise NotImplementedError


class _PackedFloat32(PackedLinear):
    """Most checkpoints hold 16-bit weights. FBGEMM keeps them so, and multiplies in float32.

    That halves the memory that a token reads, so that eight tokens cost little more than one.
    """

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self._inputs = linear.in_features
        self._packed = torch.ops.quantized.linear_prepack_fp16(linear.weight, linear.bias)
        self._product = torch.ops.quantized.linear_dynamic_fp16.default.op

    def forward(self, inputs: Tensor) -> Tensor:
        if inputs.dim() == 1:  # the kernel takes only batches
            return self.forward(inputs[None])[0]
        # Or torch asks the packed weights for an override, and each call throws a C++ exception.
        with torch._C.DisableTorchFunction():
            return self._product(inputs, self._packed)

    def unpacked(self) -> Tensor:
        if self._inputs > _QUICKER_BY_PRODUCT:
            return torch.ops.quantized.linear_unpack_fp16(self._packed)[0]
        bias = self.forward(torch.zeros(1, self._inputs))
        columns = self.forward(torch.eye(self._inputs))
        return (columns - bias if bias.any() else columns).T


class _PackedBfloat16(PackedLinear):
    """oneDNN would otherwise lay the weights out anew for each product."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self._packed = torch.ops.mkldnn._reorder_linear_weight(
            linear.weight.bfloat16(), _USUAL_TOKENS
        )
        self._bias = None if linear.bias is None else linear.bias.detach().bfloat16()
        self._product = torch.ops.mkldnn._linear_pointwise.default.op

    def forward(self, inputs: Tensor) -> Tensor:
        return self._product(inputs, self._packed, self._bias, "none", [], "")

    def unpacked(self) -> Tensor:
        return self._packed.to_dense()


def pack_weights(network: nn.Module) -> None:
    """A matrix that packing would change is left alone."""
    if torch.backends.quantized.engine not in ("x86", "fbgemm"):
        return

    def pack(name: str) -> None:
        linear = network.get_submodule(name)
        assert isinstance(linear, nn.Linear)
        weight = linear.weight
        if not weight.is_cpu:
            return
        if weight.dtype == torch.float32 and _fits_16_bits(weight):
            network.set_submodule(name, _PackedFloat32(linear))
        elif weight.dtype == torch.bfloat16 and torch.cpu._is_avx512_bf16_supported():
            network.set_submodule(name, _PackedBfloat16(linear))

    names = [name for name, module in network.named_modules() if type(module) is nn.Linear]
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        list(pool.map(pack, reversed(names)))  # the head first, as it takes longest


def packed_for_screening(linear: nn.Linear) -> PackedLinear | None:
    """A float32 layer in bfloat16, on a CPU that multiplies those twice as fast."""
    weight = linear.weight
    if weight.is_cpu and weight.dtype == torch.float32 and torch.cpu._is_avx512_bf16_supported():
        return _PackedBfloat16(linear)
    return None


def _fits_16_bits(weight: Tensor) -> bool:
    # Blocks that are this small stay in the cache, and torch gives each to one thread.
    return all(
        (block.half() - block).abs_().max() <= _TOLERANCE for block in weight.flatten().split(2**15)
    )
