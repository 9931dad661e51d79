"""Keys and values in lanes of slots, with room to grow, so that a step copies only its own."""

from functools import partial
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor
from transformers.cache_utils import Cache, DynamicLayer

from arithtui.model.bags import PAGE
from arithtui.model.kernels import ALIGNED, in_order
from arithtui.model.token_tree import common_length

_SLOTS = 2 * PAGE  # a lane grows by a multiple of this
_LANES = 4  # and so does their number, once it is more than one

_Places = tuple[Tensor, ...]  # a lane, a page and a slot in it, for each


class _Room:
    """What all layers have in common. A place is a slot's number, counted through all lanes."""

    by_lane = True  # whether our attention reads it, and not the model's own
    for_bags = False  # whether it lies in memory as `Bags` reads it
    lanes = 0
    slots = 0  # in each
    extent = 0  # the slots that the coming pass reads
    places: _Places  # that it writes to
    rows: Tensor | None = None  # of the pass, for each of those; None is all in their order


class _Layer(DynamicLayer):
    def __init__(self, room: _Room) -> None:
        super().__init__()
        self._room = room
        self.stores: list[Tensor] = []  # keys and values: [lanes, heads, pages, PAGE, head width]

    def update(
        self, key_states: Tensor, value_states: Tensor, *_: Any, **__: Any
    ) -> tuple[Tensor, Tensor]:
        """For transformers, which gives [1, heads, tokens, head width]."""
        keys, values = self.write(key_states[0].transpose(0, 1), value_states[0].transpose(0, 1))
        if self._room.by_lane:
            return keys, values
        return in_order(keys, self._room.extent), in_order(values, self._room.extent)

    def write(self, keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
        """Store the pass's [tokens, heads, head width], and give the stores."""
        if not self.stores:
            self.stores = self.blanks(keys, values)
        rows, places = self._room.rows, _on(keys, self._room.places)
        for store, new in zip(self.stores, (keys, values), strict=True):
            new = new if rows is None else new.index_select(0, rows.to(store.device))
            _by_place(store).index_put_(places, new)
        return self.stores[0], self.stores[1]

    def blanks(self, keys: Tensor, values: Tensor) -> list[Tensor]:
        """New stores. Zeros, since a masked slot still spoils the attention if it holds a NaN."""
        return [self._blank(keys, transposed=True), self._blank(values, transposed=False)]

    def _blank(self, like: Tensor, transposed: bool) -> Tensor:
        lanes, heads, pages = self._room.lanes, like.shape[1], self._room.slots // PAGE
        if not self._room.for_bags:
            return _zeros(like, (lanes, heads, pages, PAGE, like.shape[-1]))
        # Every lane's first page comes first, so the memory of later ones stays untouched.
        store = _zeros(like, (pages, lanes, heads, PAGE, like.shape[-1]))
        return (store.view(store.mT.shape).mT if transposed else store).movedim(0, 2)


def _zeros(like: Tensor, shape: tuple[int, ...]) -> Tensor:
    """NumPy's come on huge pages, and cost nothing until they are used."""
    if not like.is_cpu:
        return like.new_zeros(shape)
    return torch.from_numpy(np.zeros(shape, f"int{8 * like.itemsize}")).view(like.dtype)


class LaneCache(Cache):
    """Keeps every token, past a sliding window too: the mask says what each may see."""

    def __init__(self, device: torch.device, by_lane: bool, for_bags: bool) -> None:
        self._room = _Room()
        self._room.by_lane, self._room.for_bags = by_lane, by_lane and for_bags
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
            spare_lanes = len(lanes) // 8 if before else 0
            spare_slots = 2 * longest if room.for_bags else longest // 8  # those pages cost nothing
            room.lanes = 1 if len(lanes) == 1 else _round_up(len(lanes) + spare_lanes, _LANES)
            room.slots = _round_up(longest + spare_slots, _SLOTS)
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
        self.write_to(self._tensor(np.concatenate(places)), _round_up(extent, ALIGNED))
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
                moved = _by_place(old)[_on(old, origin)]
                _by_place(new).index_put_(_on(new, goal), moved)

    def _tensor(self, numbers: np.ndarray) -> Tensor:
        return torch.from_numpy(numbers).to(self._device)


def _split(places: Tensor, slots: int) -> _Places:
    return places // slots, places % slots // PAGE, places % PAGE


def _on(store: Tensor, places: _Places) -> _Places:
    return tuple(each.to(store.device) for each in places)


def _by_place(store: Tensor) -> Tensor:
    return store.movedim(1, 3)


def _find(wanted: np.ndarray, lanes: list[np.ndarray], slots: int) -> np.ndarray:
    """A place that holds each of the nodes `wanted`."""
    nodes = np.concatenate(lanes)
    places = np.concatenate([n * slots + np.arange(len(lane)) for n, lane in enumerate(lanes)])
    order = nodes.argsort(kind="stable")
    return places[order[nodes.searchsorted(wanted, sorter=order)]]


def _round_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple
