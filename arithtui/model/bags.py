"""Attention for a few tokens of each lane on a CPU, as two weighted sums of rows.

The usual kernels make one small matrix product for each head of each lane, and wait for memory
in between. `embedding_bag` fetches its rows ahead, and is two or three times as fast on such work.
Scores are a sum of the keys' features, weighted by the query, so the keys must be held transposed.
"""

import torch
from torch import Tensor, nn

PAGE = 64  # slots
_MOST_QUERIES = 64  # of one key head and lane; for more, a matrix product is faster


class Bags:
    """Which rows are summed. It holds for any block's tensors of these shapes and strides.

    Queries are [lanes, heads, tokens, head width]; keys and values are as the cache holds them.
    """

    def __init__(self, query: Tensor, key: Tensor, value: Tensor, seen: Tensor) -> None:
        """`seen` is [lanes, slots]. In the place of any other slot, the first row is read again."""
        count, self._slots = query.shape[2], seen.shape[1]
        self._pages = -(-self._slots // PAGE)
        seen = nn.functional.pad(seen, (0, -self._slots % PAGE)).view(-1, 1, self._pages, PAGE)
        key_rows = _row_numbers(key[:, :, : self._pages].mT) * seen.any(3, keepdim=True)
        value_rows = (_row_numbers(value[:, :, : self._pages]) * seen).flatten(2)
        self._keys = _Sums(key_rows[:, :, None].expand(-1, -1, count, -1, -1))
        self._values = _Sums(value_rows[:, :, None, : self._slots].expand(-1, -1, count, -1))

    @staticmethod
    def suit(query: Tensor, key: Tensor) -> bool:
        """Whether these are few queries, over keys that are held transposed."""
        return key.stride(3) == 1 and query.shape[2] <= _MOST_QUERIES

    def scores(self, query: Tensor, key: Tensor) -> Tensor:
        """`query @ key.mT`."""
        weights = query[:, :, :, None].expand(-1, -1, -1, self._pages, -1)
        return self._keys(key, PAGE, weights).view(*query.shape[:3], -1)[..., : self._slots]

    def mixed(self, weights: Tensor, value: Tensor) -> Tensor:
        """`weights @ value`."""
        return self._values(value, value.shape[4], weights).view(*weights.shape[:3], -1)


class _Sums:
    def __init__(self, rows: Tensor) -> None:
        """`rows` is [..., rows of one sum]."""
        self._rows = rows.flatten()
        self._height = int(self._rows.max()) + 1
        self._starts = torch.arange(0, rows.numel(), rows.shape[-1], dtype=rows.dtype)

    def __call__(self, view: Tensor, width: int, weights: Tensor) -> Tensor:
        table = view.as_strided((self._height, width), (width, 1))
        weights = weights.flatten()
        return torch.embedding_bag(table, self._rows, self._starts, per_sample_weights=weights)[0]


def _row_numbers(view: Tensor) -> Tensor:
    """For each row of `view`, how many rows after the first it lies in memory."""
    numbers = torch.zeros((), dtype=torch.int32)
    for size, stride in zip(view.shape[:-1], view.stride(), strict=False):
        step = stride // view.shape[-1]
        numbers = numbers[..., None] + step * torch.arange(size, dtype=torch.int32)
    return numbers
