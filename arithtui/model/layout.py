"""Where the tokens of a pass lie, for attention.

Everything else in a block sees a pass as one row of tokens. Here they are sorted into their lanes,
and neighbouring lanes of like size are padded into a band, which takes one call of the kernel.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from arithtui.model.bags import Bags
from arithtui.model.kernels import ALIGNED
from arithtui.model.lanes import Lane

# Rough costs, in units of one token attending to one slot of one key head: fetching the slot, and
# starting a call.
_COSTS = {"cpu": (3, 8_000), "gpu": (100, 8_000_000)}


@dataclass
class Band:
    lanes: slice
    distances: Tensor  # [lanes, tokens, slots], as `Lane.distances`
    filled: int  # of those slots; the rest only align it
    _masks: dict[tuple[int | None, int], Tensor] = field(default_factory=dict)
    _bags: dict[object, Bags | None] = field(default_factory=dict)

    def mask(self, window: int | None, repeats: int, dtype: torch.dtype) -> Tensor:
        """[lanes, 1, tokens * repeats, slots]. Additive: eager attention misreads a boolean one."""
        if (window, repeats) not in self._masks:
            hidden = self.distances < 0
            if window:
                hidden |= self.distances >= window
            mask = torch.zeros_like(hidden, dtype=dtype).masked_fill_(
                hidden, torch.finfo(dtype).min
            )
            self._masks[window, repeats] = mask.repeat_interleave(repeats, 1)[:, None]
        return self._masks[window, repeats]

    def bags(self, query: Tensor, key: Tensor, value: Tensor) -> Bags | None:
        shapes = query.shape, key.stride(), value.stride()
        if shapes not in self._bags:
            self._bags[shapes] = None
            if Bags.suit(query, key):
                self._bags[shapes] = Bags(query, key, value, self.distances.amax(1) >= 0)
        return self._bags[shapes]


@dataclass
class Layout:
    """How the tokens of a pass lie in bands. With a single lane, they are in order as they are."""

    bands: list[Band]
    windows: Sequence[int | None]  # for each block
    padded: Tensor | None = None  # the pass's token for each of the bands' and the trunk's
    unpadded: Tensor | None = None  # and the reverse
    trunk: Band | None = None  # all the tokens, in order, over the first lane
    _orders: dict[tuple[int, int, torch.device], tuple[Tensor, Tensor]] = field(
        default_factory=dict
    )

    @classmethod
    def of(
        cls,
        lanes: Sequence[Lane],
        nodes: range,
        windows: Sequence[int | None],
        device: torch.device,
        key_heads: int,
        has_trunk: bool = False,
    ) -> "Layout":
        shared = int(lanes[0].nodes.searchsorted(nodes.stop)) if has_trunk else 0
        on_trunk, seen = np.full((1, len(nodes), _aligned(shared)), -1, np.int32), []
        for lane in lanes:
            own, distances = lane.distances(nodes.start, nodes.stop, shared)
            on_trunk[0, own - nodes.start, :shared] = distances[:, :shared]
            seen.append((own, distances[:, shared:]))
        fetch, call = _COSTS["cpu" if device.type == "cpu" else "gpu"]
        shapes = [distances.shape for _, distances in seen]
        bands, padded, unpadded = [], [], np.empty(len(nodes), np.int64)
        count = 0
        for first, end, tokens, slots in _bands(shapes, fetch, call // key_heads):
            block = np.full((end - first, tokens, _aligned(slots)), -1, np.int32)
            block[:, :, 0] = 0  # padding must see something
            for number, (own, distances) in enumerate(seen[first:end]):
                if len(own):  # an idle lane can be longer than the band that passes over it
                    block[number, : len(own), : distances.shape[1]] = distances
                padded += [own - nodes.start, np.zeros(tokens - len(own), np.int64)]
                unpadded[own - nodes.start] = count + np.arange(len(own))
                count += tokens
            bands.append(Band(slice(first, end), torch.from_numpy(block).to(device), slots))
        if len(lanes) == 1:
            return cls(bands, windows)
        if shared:
            padded.append(np.arange(len(nodes)))
            unpadded = np.append(unpadded, count + np.arange(len(nodes)))
        order, back, to_trunk = (
            torch.from_numpy(each).to(device)
            for each in (np.concatenate(padded), unpadded, on_trunk)
        )
        trunk = Band(slice(1), to_trunk, shared) if shared else None
        return cls(bands, windows, order, back, trunk)

    def order(self, heads: int, key_heads: int, device: torch.device) -> tuple[Tensor, Tensor]:
        """A row is one head of one token. Gives the pass's row for each of the bands', and the
        reverse. A band's rows go by lane, key head, token and head. The trunk's come last.
        """
        if (heads, key_heads, device) not in self._orders:
            shapes = [band.distances.shape[:2] for band in self.bands_and_trunk]
            sizes = [heads * shape.numel() for shape in shapes]
            rows = torch.arange(sum(sizes), device=device)
            order = torch.cat(
                [
                    part.view(*shape, key_heads, -1).transpose(1, 2).flatten()
                    for part, shape in zip(rows.split(sizes), shapes, strict=True)
                ]
            )
            back = torch.empty_like(order).scatter_(0, order, rows)
            if self.padded is not None and self.unpadded is not None:
                order = _rows_of(self.padded.to(device), heads)[order]
                back = back[_rows_of(self.unpadded.to(device), heads)]
            self._orders[heads, key_heads, device] = order, back
        return self._orders[heads, key_heads, device]

    @property
    def bands_and_trunk(self) -> list[Band]:
        return [*self.bands, self.trunk] if self.trunk else self.bands


def _aligned(slots: int) -> int:
    return slots + -slots % ALIGNED


def _rows_of(tokens: Tensor, heads: int) -> Tensor:
    return (heads * tokens[:, None] + torch.arange(heads, device=tokens.device)).flatten()


def _bands(
    shapes: Sequence[tuple[int, ...]], fetch: int, call: int
) -> list[tuple[int, int, int, int]]:
    """First lane, end, tokens and slots. A lane joins a band if padding costs less than a call."""

    def cost(first: int, end: int, tokens: int, slots: int) -> int:
        return call + (end - first) * slots * (tokens + fetch)

    bands: list[tuple[int, int, int, int]] = []
    for lane, (tokens, slots) in enumerate(shapes):
        if not tokens:
            continue
        alone = lane, lane + 1, tokens, slots
        if bands:
            first, _, most_tokens, most_slots = bands[-1]
            joined = first, lane + 1, max(most_tokens, tokens), max(most_slots, slots)
            if cost(*joined) <= cost(*bands[-1]) + cost(*alone):
                bands[-1] = joined
                continue
        bands.append(alone)
    return bands
