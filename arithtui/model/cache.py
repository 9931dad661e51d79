"""Keys and values in lanes of slots, with room to grow, so that a step copies only its own."""

from functools import partial
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor
from transformers.cache_utils import Cache, DynamicLayer

from arithtui.model.bags import CHUNK
from arithtui.model.token_tree import common_length

_SLOTS = 2 * CHUNK  # a lane grows by a multiple of this
_LANES = 4  # and so does their number, once it is more than one

_Places = tuple[Tensor, Tensor]  # a lane and a slot for each


class _Room:
    """What all layers have in common. A place is a slot's number, counted through all lanes."""

    for_bags = False  # whether a feature's keys lie side by side, as `Bags` reads them
    lanes = 0
    slots = 0  # in each
    extent = 0  # the slots that the coming pass reads
    places: _Places  # that it writes to
    rows: Tensor | None = None  # of the pass, for each of those; None is all in their order


class _Layer(DynamicLayer):
    def __init__(self, room: _Room) -> None:
        super().__init__()
        self._room = room
        self.stores: list[Tensor] = []  # keys and values: [lanes, heads, slots, head width]

    def update(
        self, key_states: Tensor, value_states: Tensor, *_: Any, **__: Any
    ) -> tuple[Tensor, Tensor]:
        """For transformers, which gives [1, heads, tokens, head width]."""
        keys, values = self.write(key_states[0].transpose(0, 1), value_states[0].transpose(0, 1))
        return keys[:, :, : self._room.extent], values[:, :, : self._room.extent]

    def write(self, keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
        """Store the pass's [tokens, heads, head width], and give the stores."""
        if not self.stores:
            self.stores = self.blanks(keys, values)
        rows, places = self._room.rows, _on(keys, self._room.places)
        for store, new in zip(self.stores, (keys, values), strict=True):
            new = new if rows is None else new.index_select(0, rows.to(store.device))
            store.transpose(1, 2).index_put_(places, new)
        return self.stores[0], self.stores[1]

    def blanks(self, keys: Tensor, values: Tensor) -> list[Tensor]:
        """New stores. Zeros, since a masked slot still spoils the attention if it holds a NaN."""
        lanes, slots = self._room.lanes, self._room.slots
        key_store, value_store = (
            _zeros(like, (lanes, like.shape[1], slots, like.shape[-1])) for like in (keys, values)
        )
        if self._room.for_bags:
            key_store = key_store.view(key_store.mT.shape).mT
        return [key_store, value_store]


def _zeros(like: Tensor, shape: tuple[int, ...]) -> Tensor:
    """NumPy's come on huge pages, and cost nothing until they are used."""
    if not like.is_cpu:
        return like.new_zeros(shape)
    return torch.from_numpy(np.zeros(shape, f"int{8 * like.itemsize}")).view(like.dtype)


class LaneCache(Cache):
    """Keeps every token, past a sliding window too: the mask says what each may see."""

    def __init__(self, device: torch.device, for_bags: bool) -> None:
        self._room = _Room()
        self._room.for_bags = for_bags
        super().__init__(layer_class_to_replicate=cast(Any, partial(_Layer, self._room)))
        self._device = device
        self._nodes: list[np.ndarray] = []  # in each lane
        self.moves = 0  # how often it has moved in memory

    @property
    def slots(self) -> int:
        return self._room.slots

    def write(self, block: int, keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
        if block == len(self.layers):
            self.layers.append(_Layer(self._room))
        return cast(_Layer, self.layers[block]).write(keys, values)

    def arrange(self, lanes: list[np.ndarray], first_new: int) -> None:
        """Give each lane these sorted nodes. Those before `first_new` are somewhere here now."""
        room, before, longest = self._room, self._nodes, max(map(len, lanes))
        old_slots, grows = room.slots, len(lanes) > room.lanes or longest > room.slots
        if grows:
            room.lanes = 1 if len(lanes) == 1 else _round_up(len(lanes) * 9 // 8, _LANES)
            room.slots = _round_up(longest + longest // 8, _SLOTS)
            self.moves += 1
        wanted, places = [], []
        for number, nodes in enumerate(lanes):
            stays = not grows and number < len(before)
            start = common_length(nodes, before[number]) if stays else 0
            stop = nodes.searchsorted(first_new)
            wanted.append(nodes[start:stop])
            places.append(number * room.slots + np.arange(start, stop))
        self._nodes = lanes
        if before and (grows or any(map(len, wanted))):
            sources = _find(np.concatenate(wanted), before, old_slots)
            origin = _split(self._tensor(sources), old_slots)
            self._copy(origin, _split(self._tensor(np.concatenate(places)), room.slots), grows)

    def expect(self, start: int, stop: int) -> None:
        """The coming pass computes these nodes. Each goes to all the lanes that have it."""
        rows, places, extent = [], [], 0
        for number, nodes in enumerate(self._nodes):
            first, end = nodes.searchsorted([start, stop])
            rows.append(nodes[first:end] - start)
            places.append(number * self.slots + np.arange(first, end))
            extent = max(extent, int(end))
        in_order = len(rows) == 1
        self.write_to(self._tensor(np.concatenate(places)), extent)
        self._room.rows = None if in_order else self._tensor(np.concatenate(rows))

    def write_to(self, places: Tensor, extent: int) -> None:
        """The coming pass writes its tokens to `places`, and reads `extent` slots of a lane."""
        room = self._room
        room.places, room.rows, room.extent = _split(places, room.slots), None, extent

    def _copy(self, origin: _Places, goal: _Places, to_new_room: bool) -> None:
        for layer in cast(list[_Layer], self.layers):
            before = layer.stores
            if before and to_new_room:
                layer.stores = layer.blanks(*before)
            for old, new in zip(before, layer.stores, strict=True):
                moved = old.transpose(1, 2)[_on(old, origin)]
                new.transpose(1, 2).index_put_(_on(new, goal), moved)

    def _tensor(self, numbers: np.ndarray) -> Tensor:
        return torch.from_numpy(numbers).to(self._device)


def _split(places: Tensor, slots: int) -> _Places:
    return places // slots, places % slots


def _on(store: Tensor, places: _Places) -> _Places:
    return places[0].to(store.device), places[1].to(store.device)


def _find(wanted: np.ndarray, lanes: list[np.ndarray], slots: int) -> np.ndarray:
    """A place that holds each of the nodes `wanted`."""
    nodes = np.concatenate(lanes)
    places = np.concatenate([n * slots + np.arange(len(lane)) for n, lane in enumerate(lanes)])
    order = nodes.argsort(kind="stable")
    return places[order[nodes.searchsorted(wanted, sorter=order)]]


def _round_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple
