"""The one way to read a state: give whole sequences, get what follows their last tokens.

Prefill, step and rewind are all this call. The cache holds a tree of tokens, so a pass computes
only those that are new, whether they extend one sequence, branch from an earlier point of it, or
belong to many problems after one shared prompt. Each token sees exactly its own ancestors, so a
result does not depend, beyond rounding, on what was read before it or beside it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from arithtui.base.errors import ArithtuiError
from arithtui.model.cache import LaneCache
from arithtui.model.head import greedy
from arithtui.model.identity import NARROW
from arithtui.model.lanes import Lane, share_out
from arithtui.model.language_model import LanguageModel
from arithtui.model.layout import Layout
from arithtui.model.memory import is_out_of_memory
from arithtui.model.replay import Replay
from arithtui.model.token_tree import Branch, TokenTree
from arithtui.model.trunk import choose_trunk


class Query(NamedTuple):
    tokens: Sequence[int]
    last: int = 1  # how many of the last tokens to read


@dataclass(frozen=True, eq=False)
class Prediction:
    """The model at one token."""

    token: int  # its greedy choice for the next
    symbol: int  # that token's leading digit, or NO_DIGIT
    confidence: float  # the probability of `symbol`
    symbols: Tensor  # [11] probabilities
    states: dict[str, Tensor]  # by stream: [layers, width], float32

    @property
    def residual(self) -> Tensor:
        return self.states["residual"]


class Decoder:
    def __init__(
        self,
        model: LanguageModel,
        streams: Sequence[str] = ("residual",),
        replays: bool = False,
        frugal: bool = False,
        generates: bool = True,
    ) -> None:
        """`replays` suits one question at a time, whose passes are short and alike.

        `frugal` spares a GPU's memory: no token is cached twice, and states are given on the CPU.
        `generates` is whether most passes add only a few tokens to each sequence.
        """
        self.model, self._replays = model, replays
        self._for_bags = generates and model.suits_bags
        on_cpu = model.device.type == "cpu"
        is_narrow = model.identity.width <= NARROW
        self.batch = 24 if on_cpu else 64  # tokens that take little longer than one
        # Short prompts that fill a pass, which a user may have to wait for.
        self.prompts = (24 if is_narrow else 5) if on_cpu else 13 if frugal else 32
        # Long ones that suit one pass. A wide model's cache would take gigabytes for each dozen.
        self.sequences = (48 if is_narrow else 24) if on_cpu else 64
        self.frugal = frugal and not on_cpu
        # The most tokens that go through the blocks at once.
        self._piece = 1024 if on_cpu else 256 if frugal else 4096
        self.most_requests = inf  # in one pass; lowered when memory runs out
        self._streams = ("residual", *streams)  # the head reads the first
        self._forget()

    def _forget(self) -> None:
        self._tree = TokenTree()
        self._trunk: Branch | None = None
        model = self.model
        self._cache = LaneCache(model.device, model.attends_by_lane, self._for_bags)
        self._replay = None
        if self._replays:
            self._replay = Replay.where_possible(model, self._cache, self._streams)

    def read(self, requests: Sequence[Query]) -> list[list[Prediction]]:
        """One pass for all the requests, or several smaller ones if memory runs out."""
        try:
            return self._read(requests)
        except BaseException as error:
            self._forget()  # a pass that stops half-way leaves the layers at different lengths
            if not is_out_of_memory(error):
                raise
        if len(requests) == 1:
            raise ArithtuiError(
                f"Out of memory on {self.model.device}. Free some, or use a shorter question "
                "or a smaller model."
            )
        self.most_requests = half = len(requests) // 2
        return self.read(requests[:half]) + self.read(requests[half:])

    @torch.inference_mode()
    def _read(self, requests: Sequence[Query]) -> list[list[Prediction]]:
        first = self._tree.count
        branches = self._tree.grow(requests)
        if self.model.shares_trunk:
            self._trunk = choose_trunk(self._tree.branches, self._trunk, first)
        lanes = [Lane(self._trunk)] if self._trunk else []
        lanes += share_out(self._tree.branches, self.frugal or not self.model.attends_by_lane)
        self._cache.arrange([lane.nodes for lane in lanes], first)
        asked = [branch.nodes[-last:] for branch, (_, last) in zip(branches, requests, strict=True)]
        wanted = np.unique(np.concatenate(asked))
        predictions = self._compute(lanes, first, wanted)
        by_node = dict(zip(wanted.tolist(), predictions, strict=True))
        return [[by_node[node] for node in nodes.tolist()] for nodes in asked]

    def _compute(self, lanes: list[Lane], first: int, wanted: np.ndarray) -> list[Prediction]:
        """Run the nodes from `first` on, a piece at a time, and predict at those wanted."""
        model, end = self.model, self._tree.count
        tokens = np.concatenate([branch.tokens[branch.made] for branch in self._tree.branches])
        positions = np.concatenate([branch.made for branch in self._tree.branches])
        new = torch.from_numpy(np.stack([tokens, positions])).to(model.device)
        predictions = []
        for start in range(first, end, self._piece):
            nodes = range(start, min(start + self._piece, end))
            ids, position_ids = new[:, None, start - first : nodes.stop - first]
            inputs = {"input_ids": ids, "position_ids": position_ids}
            layout = Layout.of(
                lanes, nodes, model.windows, model.device, model.key_heads, bool(self._trunk)
            )
            rows = wanted[(start <= wanted) & (wanted < nodes.stop)] - start
            index = torch.from_numpy(rows).to(model.device)
            states = self._replay and self._replay.run(inputs, layout, index)
            if not states:
                self._cache.expect(start, nodes.stop)
                states = model.run(inputs, self._cache, self._streams, index, layout)
            predictions += self._predict(states) if len(rows) else []
        return predictions

    def _predict(self, states: dict[str, Tensor]) -> list[Prediction]:
        model, last = self.model, states["residual"][:, -1]
        parts = [self._choose(part) for part in last.split(self.sequences)]
        tokens, symbols = map(torch.cat, zip(*parts, strict=True))
        symbol = model.symbol_of(tokens)
        confidence = symbols.gather(1, symbol[:, None])[:, 0].clamp(max=1)
        # The pass's one transfer from the device.
        chosen = torch.stack([tokens, symbol, confidence, confidence.isfinite()], 1).tolist()
        if not all(finite for *_, finite in chosen):
            raise ArithtuiError(
                f"The model's states overflowed {model.dtype}. Use --dtype bfloat16 or float32."
            )
        if self.frugal:
            states = {stream: stacked.cpu() for stream, stacked in states.items()}
        # Copies, as a view that is kept would keep the states of the whole pass alive.
        rows = {stream: [row.clone() for row in stacked] for stream, stacked in states.items()}
        return [
            Prediction(int(token), int(digit), sure, symbols[i], {n: s[i] for n, s in rows.items()})
            for i, (token, digit, sure, _) in enumerate(chosen)
        ]

    def _choose(self, last: Tensor) -> tuple[Tensor, Tensor]:
        """Tokens and symbols. The logits of many more rows would each time take fresh memory."""
        logits = self.model.output.sharp(last)
        return greedy(logits), self.model.symbols(logits)
