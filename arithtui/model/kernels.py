"""Attention over one band of lanes. Tensors are [lanes, heads, tokens or slots, head width]."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from arithtui.model.bags import Bags

# What `scaled_dot_product_attention` calls on a CPU. It also gives the scores' log-sum-exp.
_FUSED_ON_CPU = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu.default.op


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
    if cap:  # no fused kernel caps its scores
        scores = cap * torch.tanh(query @ key.mT * (scale / cap)) + mask
        return [scores.softmax(-1, dtype=torch.float32).to(value.dtype) @ value]
    if bags:
        scores = mask.add(bags.scores(query, key), alpha=scale)
        output = bags.mixed(scores.softmax(-1), value)
        return [output, scores.float().logsumexp(-1)] if weighs else [output]
    if not query.is_cpu or query.shape[3] != value.shape[3]:
        return [nn.functional.scaled_dot_product_attention(query, key, value, mask, scale=scale)]
    if query.shape[2] == 1 and query.dtype != torch.float32:  # a lone token is much slower
        twice = attention(torch.cat([query, query], 2), key, value, mask, scale, cap, None, weighs)
        return [part[:, :, :1] for part in twice]
    return _FUSED_ON_CPU(query, key.contiguous(), value, attn_mask=mask, scale=scale)


def joined(outputs: Sequence[Tensor], weights: Sequence[Tensor]) -> Tensor:
    """The output over two sets of slots, from what `attention` gave for each."""
    share = (weights[1] - weights[0]).sigmoid()
    return outputs[0].float().lerp(outputs[1].float(), share).to(outputs[0].dtype)
