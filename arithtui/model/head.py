"""From a last state to logits, through the model's own final norm and head.

bfloat16 is quick, but its logits have three digits. So a quick product finds the likely tokens,
and only those are scored again in float32.
"""

from collections.abc import Callable, Sequence
from math import gcd
from typing import Any

import torch
from torch import Tensor, nn

from arithtui.model.packing import packed_for_screening

_LIKELY = 32  # tokens of a row that are scored again
_BLOCK = 64
_MANY = 16  # rows, from which screening a float32 head is quicker


class Head:
    def __init__(self, network: Any, norm: nn.Module, config: Any, digits: list[int]) -> None:
        self._network, self._norm = network, norm
        self._device, self._dtype = network.device, network.dtype
        self._digits = torch.tensor(digits, device=self._device)
        self._cap = getattr(config, "final_logit_softcapping", None)
        # Cohere multiplies its logits, and Granite divides them.
        self._scale = getattr(config, "logit_scale", None) or 1
        self._scale /= getattr(config, "logits_scaling", 1)
        head = network.get_output_embeddings()
        # Its weight and any bias. Packing takes them out of the network.
        plain = type(head) is nn.Linear and not head.weight.is_meta
        self._parts = [part.detach() for part in head.parameters()] if plain else []
        self._screen: nn.Module | None = None

    def prepare_screen(self) -> None:
        """Call it before the network is packed. It costs a bfloat16 copy of a float32 head."""
        if self._parts:
            self._screen = packed_for_screening(self._network.get_output_embeddings())

    def logits(self, residual: Tensor) -> Tensor:
        """[..., width] to [..., vocabulary], as the model computes them."""
        return self._through(self._whole, residual)

    def of_tokens(self, residual: Tensor, tokens: Sequence[int]) -> Tensor:
        """`logits` for only these tokens. Gradients reach `residual`."""
        if not self._parts:
            return self.logits(residual)[..., list(tokens)]
        weight, *bias = (part[list(tokens)] for part in self._parts)
        return self._through(
            lambda normed: nn.functional.linear(normed.to(weight.device), weight, *bias), residual
        )

    def sharp(self, residual: Tensor) -> Tensor:
        """`logits` of [rows, width], with the likely tokens and the digits in float32."""
        screen = self._screen if len(residual) >= _MANY else None
        if not screen and (self._dtype == torch.float32 or not self._parts):
            return self.logits(residual)

        def head(normed: Tensor) -> Tensor:
            rough = screen(normed.bfloat16()) if screen else self._whole(normed)
            return self._rescored(rough, normed)

        return self._through(head, residual)

    def _whole(self, normed: Tensor) -> Tensor:
        return self._network.get_output_embeddings()(normed)

    def _rescored(self, rough: Tensor, normed: Tensor) -> Tensor:
        logits = rough.to(self._device, torch.float32)
        tokens = torch.cat([_likeliest(logits), self._digits.expand(len(logits), -1)], 1)
        weight, *bias = (_rows(part, tokens) for part in self._parts)
        exact = weight.mul_(normed.to(weight)[:, None]).sum(2) + sum(bias)
        return logits.scatter_(1, tokens, exact)

    def _through(self, head: Callable[[Tensor], Tensor], residual: Tensor) -> Tensor:
        # An owner's weights may ask for gradients, which only a state that has them needs.
        with torch.set_grad_enabled(torch.is_grad_enabled() and residual.requires_grad):
            logits = head(self._norm(residual.to(self._dtype))).to(self._device, torch.float32)
        if self._scale != 1:
            logits = logits * self._scale
        return self._cap * torch.tanh(logits / self._cap) if self._cap else logits


def _rows(part: Tensor, tokens: Tensor) -> Tensor:
    rows = part.index_select(0, tokens.flatten().to(part.device))
    return rows.unflatten(0, tokens.shape).to(tokens.device, torch.float32)


def _likeliest(logits: Tensor, count: int = _LIKELY) -> Tensor:
    """`topk`'s indices for [rows, vocabulary]. Blocks come first, as only `amax` is vectorised."""
    size = gcd(logits.shape[1], _BLOCK)
    blocks = logits.unflatten(1, (-1, size))
    best = blocks.amax(2).topk(min(count, blocks.shape[1]), sorted=False).indices
    inside = blocks.take_along_dim(best[:, :, None], 1).flatten(1)
    places = inside.topk(best.shape[1], sorted=False).indices
    return best.gather(1, places // size) * size + places % size


def greedy(logits: Tensor) -> Tensor:
    """The argmax of [rows, vocabulary]. It finds the block first, as only `amax` is vectorised."""
    blocks = logits.unflatten(1, (-1, gcd(logits.shape[1], 256)))
    block = blocks.amax(2).argmax(1)
    inside = blocks.take_along_dim(block[:, None, None], 1)[:, 0].argmax(1)
    return block * blocks.shape[2] + inside
