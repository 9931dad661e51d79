"""A reader for one position at a time on a CPU, which waits on reading its weights."""

from copy import deepcopy
from weakref import WeakKeyDictionary

from torch import Tensor, nn

from arithtui.model.packing import pack_weights
from arithtui.probes.fused import Reader
from arithtui.probes.weights import in_8_bits, is_large

_PACKED = WeakKeyDictionary[Reader, Reader]()


def packed(reader: Reader) -> Reader:
    """A copy that reads as the stored reader does, and fetches half as many bytes."""
    if not reader.mixture.is_cpu:
        return reader
    if reader not in _PACKED:
        copy = deepcopy(reader)
        for name, module in reader.named_modules():
            if isinstance(module, nn.Linear) and is_large(module.weight):
                copy.set_submodule(name, _Scaled(module))
        pack_weights(copy)
        _PACKED[reader] = copy
    return _PACKED[reader]


class _Scaled(nn.Module):
    """The stored whole numbers fit 16 bits exactly, so their scale is applied afterwards."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        whole, scale = in_8_bits(linear.weight, -1)
        self._scale, self._bias = scale[:, 0], linear.bias.detach()
        self.product = nn.Linear(linear.in_features, linear.out_features, False, "meta")
        self.product.weight = nn.Parameter(whole.float(), requires_grad=False)

    def forward(self, inputs: Tensor) -> Tensor:
        return self._bias.addcmul(self.product(inputs), self._scale)
