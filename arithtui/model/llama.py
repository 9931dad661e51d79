"""A pass through the blocks of Llama and its kin, on a CPU, in fewer calls than theirs.

There a short pass spends as long between its products as in them. The weights stay in the model's
own modules, which run instead whenever one of them has a hook.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from arithtui.model.attention import attend
from arithtui.model.cache import LaneCache
from arithtui.model.identity import NARROW
from arithtui.model.layout import Layout
from arithtui.model.packing import PackedLinear, pack_weights

_FAMILIES = ("LlamaModel", "MistralModel", "Qwen2Model", "Qwen3Model")
_MLP_TOKENS = 240  # at once, so that their neurons stay in the processor's cache


Joints = dict[nn.Module, PackedLinear]  # by an attention or an MLP


def suits(body: Any) -> bool:
    is_stock = type(body).__module__.startswith("transformers.models.")
    is_kin = is_stock and type(body).__name__ in _FAMILIES and body.config.hidden_act == "silu"
    return is_kin and body.device.type == "cpu"


def joint_projections(body: Any) -> Joints:
    """For a narrow model, a packed copy of the layers that read the same input, as one product.

    Call it before the model's own are packed.
    """
    if body.config.hidden_size > NARROW:
        return {}
    owners, joints = [], nn.ModuleList()
    for block in body.layers:
        attention, mlp = block.self_attn, block.mlp
        owners += [attention, mlp]
        joints.append(_joined(attention.q_proj, attention.k_proj, attention.v_proj))
        joints.append(_joined(mlp.gate_proj, mlp.up_proj))
    pack_weights(joints)
    pairs = zip(owners, joints, strict=True)
    return {owner: joint for owner, joint in pairs if isinstance(joint, PackedLinear)}


def _joined(*parts: nn.Linear) -> nn.Linear:
    outputs = sum(part.out_features for part in parts)
    joint = nn.Linear(parts[0].in_features, outputs, parts[0].bias is not None, "meta")
    for name, _ in parts[0].named_parameters():
        joined = torch.cat([getattr(part, name) for part in parts])
        setattr(joint, name, nn.Parameter(joined, requires_grad=False))
    return joint


class LlamaPass:
    def __init__(self, body: Any, joints: Joints) -> None:
        """Make it once the weights are packed."""
        self._body, self._modules = body, list(body.modules())
        self._blocks = [_Block(block, joints) for block in body.layers]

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
            part[0, :, None] for part in self._body.rotary_emb(residual, inputs["position_ids"])
        )
        sin[..., : sin.shape[2] // 2].neg_()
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

    def __init__(self, block: Any, joints: Joints) -> None:
        attention, mlp = block.self_attn, block.mlp
        self.scale, self._head_width = attention.scaling, attention.head_dim
        self._heads = attention.config.num_attention_heads
        self._key_heads = attention.config.num_key_value_heads
        self._into_heads = _side_by_side(attention, joints, "q", "k", "v")
        self._into_neurons = _side_by_side(mlp, joints, "gate", "up")
        self.output, self._down = attention.o_proj.forward, mlp.down_proj.forward
        self._first_norm, self._second_norm = (
            _Norm(norm.weight, norm.variance_epsilon)
            for norm in (block.input_layernorm, block.post_attention_layernorm)
        )
        self._head_norm = None
        if hasattr(attention, "q_norm"):
            query, key = attention.q_norm.weight, attention.k_norm.weight
            weight = torch.cat([query.expand(self._heads, -1), key.expand(self._key_heads, -1)])
            self._head_norm = _Norm(weight, attention.q_norm.variance_epsilon)

    def project(self, residual: Tensor, cos: Tensor, sin: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Queries, keys and values, each [tokens, heads, head width].

        `cos` and `sin` are [tokens, 1, head width], and the first half of `sin` is negated.
        """
        projected = self._into_heads(self._first_norm(residual))
        heads = projected.view(len(residual), -1, self._head_width)
        turning, value = heads.split_with_sizes([self._heads + self._key_heads, self._key_heads], 1)
        if self._head_norm:
            turning = self._head_norm(turning)
        turned = turning.roll(self._head_width // 2, 2).mul_(sin).addcmul_(turning, cos)
        query, key = turned.split_with_sizes([self._heads, self._key_heads], 1)
        return query, key, value

    def mlp(self, residual: Tensor) -> Tensor:
        if len(residual) > _MLP_TOKENS:
            return torch.cat([self.mlp(part) for part in residual.split(_MLP_TOKENS)])
        gate, up = self._into_neurons(self._second_norm(residual)).chunk(2, 1)
        return self._down(nn.functional.silu(gate).mul_(up))


def _side_by_side(owner: Any, joints: Joints, *names: str) -> Callable[[Tensor], Tensor]:
    if owner in joints:
        return joints[owner].forward
    parts = [getattr(owner, f"{name}_proj").forward for name in names]
    return lambda inputs: torch.cat([part(inputs) for part in parts], 1)


class _Norm:
    """RMSNorm, as a division by the length, which takes fewer kernels than torch's own."""

    def __init__(self, weight: Tensor, epsilon: float) -> None:
        width = weight.shape[-1]
        self._weight = weight.detach().float() * width**0.5
        self._least = torch.tensor(epsilon * width).sqrt()

    def __call__(self, states: Tensor) -> Tensor:
        length = torch.linalg.vector_norm(states, dim=-1, keepdim=True, dtype=torch.float32)
        return (states / length.hypot_(self._least)).mul_(self._weight).to(states.dtype)
