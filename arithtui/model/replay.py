"""Short passes on a GPU, replayed as CUDA graphs.

A step of a few tokens waits on the launch of its kernels, and not on their work. Padded to a fixed
number of tokens and to the whole of one lane, it can be recorded once and launched as one.
"""

import logging
from collections import Counter
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from arithtui.model.cache import LaneCache
from arithtui.model.language_model import LanguageModel
from arithtui.model.layout import Band, Layout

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
        cache: LaneCache,
        streams: Sequence[str],
        record: Callable[[Pass], Pass] = cuda_graph,
    ) -> None:
        self._model, self._cache, self._streams, self._record = model, cache, streams, record
        self._moves = 0
        self._uses: Counter[int] = Counter()
        self._passes: dict[int, tuple[dict[str, Tensor], Pass]] = {}
        self._broken = False

    @classmethod
    def where_possible(
        cls, model: LanguageModel, cache: LaneCache, streams: Sequence[str]
    ) -> "Replay | None":
        """A graph is recorded on the current card, so the whole model must be there."""
        if model.device.type != "cuda":
            return None
        here = torch.device("cuda", torch.cuda.current_device())
        whole = all(parameter.device == here for parameter in model.network.parameters())
        return cls(model, cache, streams) if whole else None

    def run(self, inputs: dict[str, Tensor], layout: Layout, rows: Tensor) -> States | None:
        """As `LanguageModel.run`, or None if this pass has to run as it is."""
        if self._moves != self._cache.moves:  # a graph holds the addresses of the slots
            self._moves, self._passes = self._cache.moves, {}
        if self._broken or layout.padded is not None:
            return None
        (band,) = layout.bands
        distances = band.distances[..., : band.filled]
        _, count, end = distances.shape
        size = next((size for size in _SIZES if size >= count), None)
        if size is None or end - count + size > self._cache.slots:
            return None
        self._uses[size] += 1
        if self._uses[size] <= _WARM:
            return None
        if size in self._passes:
            _fill(self._passes[size][0], inputs, distances)
        elif not self._prepare(size, inputs, distances):
            return None
        states = self._passes[size][1]()
        return {stream: stacked[rows] for stream, stacked in states.items()}

    def _prepare(self, size: int, inputs: dict[str, Tensor], distances: Tensor) -> bool:
        """Record a size. A model that cannot be recorded faithfully is never replayed."""
        model, cache = self._model, self._cache
        rows = torch.arange(size, device=model.device)
        padded = {name: rows.new_zeros(1, size) for name in inputs}
        fixed = padded | {
            "places": rows.clone(),
            "distances": distances.new_empty(1, size, cache.slots),
        }
        _fill(fixed, inputs, distances)

        def compute() -> States:
            cache.write_to(fixed["places"], cache.slots)
            layout = Layout([Band(slice(1), fixed["distances"], cache.slots)], model.windows)
            return model.run(padded, cache, self._streams, rows, layout)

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


def _fill(fixed: dict[str, Tensor], inputs: dict[str, Tensor], distances: Tensor) -> None:
    """The padding goes to the free slots after the real tokens, which cannot see it."""
    _, count, end = distances.shape
    for name, given in inputs.items():
        fixed[name][:, :count] = given
    padded = fixed["distances"].fill_(-1)
    padded[:, count:, 0] = 0
    padded[:, :count, :end] = distances
    first = end - count
    torch.arange(first, first + len(fixed["places"]), out=fixed["places"])
