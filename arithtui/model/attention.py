"""Attention lane by lane, also through transformers' attention interface."""

from typing import Any, cast

import torch
from torch import Tensor, nn
from transformers import AttentionInterface

from arithtui.model.kernels import attention, joined
from arithtui.model.layout import Layout

BY_LANE = "arithtui_lanes"


def attend(
    query: Tensor,  # [tokens, heads, head width]
    key: Tensor,  # [lanes, key heads, pages, slots of a page, head width]
    value: Tensor,
    layout: Layout,
    block: int,
    scale: float,
    cap: float | None = None,
) -> Tensor:
    """[tokens, heads, head width]. Heads that share keys go in as more tokens of one head."""
    (count, heads, width), key_heads = query.shape, key.shape[1]
    order, back = layout.order(heads, key_heads, key.device)
    queries = query.reshape(-1, width).index_select(0, order)
    outputs, weights, start = [], [], 0
    for band in layout.bands_and_trunk:
        lanes, tokens, _ = band.distances.shape
        stop = start + lanes * tokens * heads
        parts = (
            queries[start:stop].view(lanes, key_heads, -1, width),
            key[band.lanes],
            value[band.lanes],
        )
        mask = band.mask(layout.windows[block], heads // key_heads, key.dtype).to(key.device)
        output, *weight = attention(*parts, mask, scale, cap, band.bags(*parts), bool(layout.trunk))
        outputs.append(output.flatten(0, 2))
        weights += weight
        start = stop
    rows = (outputs[0] if len(outputs) == 1 else torch.cat(outputs)).index_select(0, back)
    if layout.trunk:
        weighed = torch.cat([weight.flatten() for weight in weights]).index_select(0, back)
        rows = joined(rows.chunk(2), weighed[:, None].chunk(2))
    return rows.view(count, heads, -1)


def _attend(
    module: nn.Module,
    query: Tensor,  # [1, heads, tokens, head width]
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    layout: Layout,
    scaling: float | None = None,
    softcap: float | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    block, scale = cast(int, module.layer_idx), scaling or query.shape[3] ** -0.5
    return attend(query[0].transpose(0, 1), key, value, layout, block, scale, softcap)[None], None


AttentionInterface.register(BY_LANE, _attend)
