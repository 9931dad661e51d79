"""Attention over one band of lanes.

Queries are [lanes, heads, tokens, head width], and keys and values have pages of slots in the place
of tokens, as the cache holds them.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from arithtui.model.bags import PAGE, Bags

# What `scaled_dot_product_attention` calls on a CPU. It also gives the scores' log-sum-exp.
_FUSED_ON_CPU = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu.default.op
# A band has a multiple of this many slots, as that kernel takes any odd ones one at a time.
ALIGNED = 16


def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor,
    scale: float,
    cap: float | None,
    bags: Bags | None,
    weighs: bool,
) -> Sequence[Tensor]:
    """The output; and if it `weighs`, the logarithm of each token's unnormalised weight."""
    if bags:
        scores = mask.add(bags.scores(query, key), alpha=scale)
        output = bags.mixed(scores.softmax(-1), value)
        return [output, scores.float().logsumexp(-1)] if weighs else [output]
    key, value = in_order(key, mask.shape[3]), in_order(value, mask.shape[3])
    if cap:  # no fused kernel caps its scores
        scores = cap * torch.tanh(query @ key.mT * (scale / cap)) + mask
        return [scores.softmax(-1, dtype=torch.float32).to(value.dtype) @ value]
    if not query.is_cpu or query.shape[3] != value.shape[3]:
        return [nn.functional.scaled_dot_product_attention(query, key, value, mask, scale=scale)]
    if query.shape[2] == 1 and query.dtype != torch.float32:  # a lone token is much slower
        twice = _FUSED_ON_CPU(query.repeat(1, 1, 2, 1), key, value, attn_mask=mask, scale=scale)
        return [part[:, :, :1] for part in twice]
    return _FUSED_ON_CPU(query, key, value, attn_mask=mask, scale=scale)


def in_order(store: Tensor, slots: int) -> Tensor:
    """The first slots as [lanes, heads, slots, head width]. A cache made for `Bags` is copied."""
    joined = store[:, :, : -(-slots // PAGE)].flatten(2, 3)[:, :, :slots]
    return joined if joined.stride(3) == 1 else joined.contiguous()


def joined(outputs: Sequence[Tensor], weights: Sequence[Tensor]) -> Tensor:
    """The output over two sets of slots, from what `attention` gave for each."""
    share = (weights[1] - weights[0]).sigmoid()
    return outputs[0].float().lerp(outputs[1].float(), share).to(outputs[0].dtype)
