"""Short passes on a GPU, replayed as CUDA graphs.

A step of a few tokens waits on the launch of its kernels, and not on their work. Padded to a fixed
number of tokens and to the cache's whole capacity, it can be recorded once and launched as one.
"""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from arithtui.model.cache import SlotCache
from arithtui.model.language_model import LanguageModel

States = dict[str, Tensor]
Pass = Callable[[], States]

_SIZES = (1, 4, 16, 64)  # tokens
_WARM = 3  # passes of a size that run as they are before it is worth recording


def cuda_graph(compute: Pass) -> Pass:
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):  # libraries set themselves up for a stream on its first use
        compute()
    torch.cuda.current_stream().wait_stream(side)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=side):
        states = compute()

    def replay() -> States:
        graph.replay()
        return states

    return replay


class Replay:
    def __init__(
        self,
        model: LanguageModel,
        cache: SlotCache,
        streams: Sequence[str],
        record: Callable[[Pass], Pass] = cuda_graph,
    ) -> None:
        self._model, self._cache, self._streams, self._record = model, cache, streams, record
        self._capacity = 0
        self._uses: Counter[int] = Counter()
        self._passes: dict[int, tuple[dict[str, Tensor], Pass]] = {}
        self._broken = False

    @classmethod
    def where_possible(
        cls, model: LanguageModel, cache: SlotCache, streams: Sequence[str]
    ) -> "Replay | None":
        """A graph is recorded on the current card, so the whole model must be there."""
        if model.device.type != "cuda":
            return None
        here = torch.device("cuda", torch.cuda.current_device())
        whole = all(parameter.device == here for parameter in model.network.parameters())
        return cls(model, cache, streams) if whole else None

    def run(self, inputs: dict[str, Any], rows: Tensor) -> States | None:
        """As `LanguageModel.run`, or None if this pass has to run as it is."""
        count, first = inputs["input_ids"].shape[1], self._cache.get_seq_length()
        size = next((size for size in _SIZES if size >= count), None)
        if self._capacity != self._cache.capacity:  # the slots have moved in memory
            self._capacity, self._passes = self._cache.capacity, {}
        windowed = isinstance(inputs["attention_mask"], dict)
        if self._broken or windowed or size is None or first + size > self._capacity:
            return None
        self._uses[size] += 1
        if self._uses[size] <= _WARM:
            return None
        if size in self._passes:
            self._fill(self._passes[size][0], inputs, first)
        elif not self._prepare(size, inputs, first):
            return None
        states = self._passes[size][1]()
        self._cache.keep(first + count)
        return {stream: stacked[rows] for stream, stacked in states.items()}

    def _fill(self, fixed: dict[str, Tensor], inputs: dict[str, Any], first: int) -> None:
        """The padding goes to the free slots after the real tokens, which cannot see it."""
        count = inputs["input_ids"].shape[1]
        fixed["input_ids"][:, :count] = inputs["input_ids"]
        fixed["position_ids"][:, :count] = inputs["position_ids"]
        mask = fixed["attention_mask"].fill_(torch.finfo(self._model.dtype).min)
        mask[..., count:, 0] = 0
        mask[..., :count, : first + count] = inputs["attention_mask"]
        torch.arange(first, first + len(fixed["slots"]), out=fixed["slots"])

    def _prepare(self, size: int, inputs: dict[str, Any], first: int) -> bool:
        """Record a size. A model that cannot be recorded faithfully is never replayed."""
        rows = torch.arange(size, device=self._model.device)
        padded = {
            "input_ids": rows.new_zeros(1, size),
            "position_ids": rows.new_zeros(1, size),
            "attention_mask": inputs["attention_mask"].new_empty(1, 1, size, self._capacity),
        }
        fixed = padded | {"slots": rows.clone()}
        self._fill(fixed, inputs, first)

        def compute() -> States:
            self._cache.fix(fixed["slots"])
            try:
                return self._model.run(padded, self._cache, self._streams, rows)
            finally:
                self._cache.fix(None)

        expected = compute()["residual"]
        try:
            replay = self._record(compute)
            torch.testing.assert_close(replay()["residual"], expected, rtol=1e-2, atol=1e-2)
        except (RuntimeError, AssertionError):  # as when a layer branches on a tensor's value
            logging.getLogger(__name__).warning("CUDA graphs are off for this model", exc_info=True)
            self._broken = True
            return False
        self._passes[size] = fixed | {"rows": rows}, replay  # a graph reads them; keep them alive
        return True
