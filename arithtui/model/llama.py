"""A pass through the blocks of Llama and its kin, on a CPU, in a third of the calls.

There a short pass spends as long between its products as in them. The weights stay in the model's
own modules, which run instead whenever one of them has a hook.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from arithtui.model.attention import Layout, attend
from arithtui.model.cache import LaneCache

_FAMILIES = ("LlamaModel", "MistralModel", "Qwen2Model", "Qwen3Model")


class LlamaPass:
    def __init__(self, body: Any) -> None:
        self._body, self._modules = body, list(body.modules())
        self._blocks = [_Block(block) for block in body.layers]

    @classmethod
    def where_possible(cls, body: Any) -> "LlamaPass | None":
        """Call it once the weights are packed."""
        suits = type(body).__name__ in _FAMILIES and body.config.hidden_act == "silu"
        return cls(body) if suits and body.device.type == "cpu" else None

    @property
    def is_hooked(self) -> bool:
        return any(module._forward_hooks or module._forward_pre_hooks for module in self._modules)

    def run(
        self,
        inputs: dict[str, Tensor],
        cache: LaneCache,
        streams: Sequence[str],
        rows: Tensor,
        layout: Layout,
    ) -> dict[str, Tensor]:
        """As `LanguageModel.run`."""
        residual = self._body.embed_tokens(inputs["input_ids"][0])
        cos, sin = (
            part[0].unflatten(1, (1, 2, -1))
            for part in self._body.rotary_emb(residual, inputs["position_ids"])
        )
        sin = sin * sin.new_tensor([[-1], [1]])
        embedded = residual.index_select(0, rows)
        kept = {n: [embedded if n == "residual" else torch.zeros_like(embedded)] for n in streams}
        for number, block in enumerate(self._blocks):
            query, key, value = block.project(residual, cos, sin)
            keys, values = cache.write(number, key, value)
            heads = attend(query, keys, values, layout, number, block.scale).flatten(1)
            if block is self._blocks[-1]:  # no later token needs the others' states
                residual, heads, rows = residual[rows], heads[rows], torch.arange(len(rows))
            attention = block.output(heads)
            residual = residual + attention
            mlp = block.mlp(residual)
            residual += mlp
            found = {"residual": residual, "attention": attention, "mlp": mlp}
            for stream, states in kept.items():
                states.append(found[stream].index_select(0, rows))
        return {stream: torch.stack(states, 1).float() for stream, states in kept.items()}


class _Block:
    """A block's parts are looked up once, and called without `nn.Module`'s dispatch."""

    def __init__(self, block: Any) -> None:
        attention, mlp = block.self_attn, block.mlp
        self.scale, self._head_width = attention.scaling, attention.head_dim
        self._query, self._key, self._value, self.output = (
            getattr(attention, f"{name}_proj").forward for name in "qkvo"
        )
        self._gate, self._up, self._down = (
            getattr(mlp, f"{name}_proj").forward for name in ("gate", "up", "down")
        )
        self._first_norm = _Norm(block.input_layernorm)
        self._second_norm = _Norm(block.post_attention_layernorm)
        self._head_norms = (
            (_Norm(attention.q_norm), _Norm(attention.k_norm))
            if hasattr(attention, "q_norm")
            else None
        )

    def project(self, residual: Tensor, cos: Tensor, sin: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Queries, keys and values, each [tokens, heads, head width].

        `cos` and `sin` are [tokens, 1, 2, half a head], and the first half of `sin` is negated.
        """
        normed, shape = self._first_norm(residual), (len(residual), -1, self._head_width)
        query, key = self._query(normed).view(shape), self._key(normed).view(shape)
        if self._head_norms:
            query, key = self._head_norms[0](query), self._head_norms[1](key)
        return _rotated(query, cos, sin), _rotated(key, cos, sin), self._value(normed).view(shape)

    def mlp(self, residual: Tensor) -> Tensor:
        normed = self._second_norm(residual)
        gate = torch.nn.functional.silu(self._gate(normed), inplace=True)
        return self._down(gate.mul_(self._up(normed)))


class _Norm:
    def __init__(self, norm: Any) -> None:
        self._weight, self._epsilon = norm.weight.detach(), norm.variance_epsilon

    def __call__(self, states: Tensor) -> Tensor:
        return torch.rms_norm(states, self._weight.shape, self._weight, self._epsilon)


def _rotated(heads: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    halves = heads.unflatten(2, (2, -1))
    return halves.flip(2).mul_(sin).addcmul_(halves, cos).view_as(heads)
