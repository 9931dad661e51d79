"""Attention for a few tokens of each lane on a CPU, as two weighted sums of rows.

The usual kernels make one small matrix product for each head of each lane, and wait for memory
in between. `embedding_bag` fetches its rows ahead, and is two or three times as fast on such work.
Scores are a sum of the keys' features, weighted by the query, so the keys must be held transposed.
"""

import torch
from torch import Tensor

CHUNK = 64  # slots that make a row of the keys; a lane has a whole number of them
_MOST_QUERIES = 64  # of one key head and lane; for more, a matrix product is faster


class Bags:
    """Which rows are summed. It holds for any block's tensors of these shapes and strides."""

    def __init__(self, query: Tensor, key: Tensor, value: Tensor) -> None:
        lanes, heads, count, width = query.shape
        slots, room = key.shape[2], key.stride(3)
        self._chunks = -(-slots // CHUNK)
        owners = _numbers(lanes * heads)[:, None, None]
        features = (owners * width + _numbers(width)) * (room // CHUNK)
        key_rows = features + _numbers(self._chunks)[:, None]
        self._keys = _Sums(key_rows[:, None].expand(-1, count, -1, -1), key.stride(0) * lanes)
        value_rows = owners * room + _numbers(slots)
        self._values = _Sums(value_rows.expand(-1, count, -1), value.stride(0) * lanes)

    @staticmethod
    def suit(query: Tensor, key: Tensor, value: Tensor) -> bool:
        """Whether these are few queries, over keys and values as a CPU's cache holds them."""
        cached = key.stride(2) == 1 and value.stride()[1:3] == (
            key.stride(3) * value.shape[3],
            value.shape[3],
        )
        return query.is_cpu and cached and query.shape[2] <= _MOST_QUERIES

    def scores(self, query: Tensor, key: Tensor) -> Tensor:
        """`query @ key.mT`."""
        weights = query[:, :, :, None].expand(-1, -1, -1, self._chunks, -1)
        return self._keys(key, CHUNK, weights).view(*query.shape[:3], -1)[..., : key.shape[2]]

    def mixed(self, weights: Tensor, value: Tensor) -> Tensor:
        """`weights @ value`."""
        return self._values(value, value.shape[3], weights).view(*weights.shape[:3], -1)


class _Sums:
    def __init__(self, rows: Tensor, extent: int) -> None:
        """`rows` is [..., rows of one sum], and `extent` the size of their store."""
        self._rows, self._extent = rows.flatten(), extent
        self._starts = torch.arange(0, rows.numel(), rows.shape[-1], dtype=rows.dtype)

    def __call__(self, view: Tensor, width: int, weights: Tensor) -> Tensor:
        table = view.as_strided((self._extent // width, width), (width, 1))
        weights = weights.flatten()
        return torch.embedding_bag(table, self._rows, self._starts, per_sample_weights=weights)[0]


def _numbers(count: int) -> Tensor:
    return torch.arange(count, dtype=torch.int32)
