"""Keys and values in numbered slots, with room to grow, so that a step copies only its own."""

from typing import Any, cast

import torch
from torch import Tensor
from transformers.cache_utils import Cache, DynamicLayer

_BLOCK = 256  # slots


class _Layer(DynamicLayer):
    length = 0
    fixed_slots: Tensor | None = None

    def update(
        self, key_states: Tensor, value_states: Tensor, *_: Any, **__: Any
    ) -> tuple[Tensor, Tensor]:
        keys, values = key_states, value_states
        if (slots := self.fixed_slots) is not None:
            assert self.keys is not None and self.values is not None
            return self.keys.index_copy_(2, slots, keys), self.values.index_copy_(2, slots, values)
        end = self.length + keys.shape[2]
        self.keys = self._append(self.keys, keys, end)
        self.values = self._append(self.values, values, end)
        self.length, self.is_initialized = end, True
        return self.keys[:, :, :end], self.values[:, :, :end]

    def _append(self, room: Tensor | None, new: Tensor, end: int) -> Tensor:
        if room is None or room.shape[2] < end:
            size = (end + end // 4) // _BLOCK * _BLOCK + _BLOCK
            # Zeros, since a masked slot still spoils the attention if it holds a NaN.
            old, room = room, new.new_zeros(1, new.shape[1], size, new.shape[3])
            if old is not None:
                room[:, :, : self.length] = old[:, :, : self.length]
        room[:, :, self.length : end] = new
        return room

    def get_seq_length(self) -> int:
        return self.length


class SlotCache(Cache):
    """Keeps every token, past a sliding window too: the mask says what each may see."""

    def __init__(self) -> None:
        super().__init__(layer_class_to_replicate=_Layer)
        self._layers = cast(list[_Layer], self.layers)

    @property
    def capacity(self) -> int:
        keys = self._layers[0].keys if self._layers else None
        return 0 if keys is None else keys.shape[2]

    def keep(self, unmoved: int, moved: list[int] | None = None) -> None:
        """Keep the first `unmoved` slots, followed by those that are `moved` up to them."""
        sources = torch.tensor(moved or [], dtype=torch.long)
        for layer in self._layers:
            layer.length = end = unmoved + len(sources)
            for room in (layer.keys, layer.values) if moved else ():
                assert room is not None
                room[:, :, unmoved:end] = room.index_select(2, sources.to(room.device))

    def fix(self, slots: Tensor | None) -> None:
        """While `slots` is set, a pass writes to them and attends over the whole capacity."""
        for layer in self._layers:
            layer.fixed_slots = slots
