"""Reading the positions of one result, for the panels and for correction."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import prod
from weakref import WeakKeyDictionary

import torch
from torch import Tensor

from arithtui.answering.layers import read_layers, to_lists
from arithtui.answering.spelling import Spelling, Tokens, is_layout
from arithtui.arithmetic.operations.columns import Shape
from arithtui.base.readouts import LIKELY, Digit, Layer, Numeral
from arithtui.base.symbols import END, MINUS, NAMES, POINT
from arithtui.correction import smoothing
from arithtui.correction.rules import Evidence, likeliest
from arithtui.model.decoder import Prediction
from arithtui.model.language_model import LanguageModel
from arithtui.model.memory import advice_if_out_of_memory
from arithtui.probes.fused import Memory
from arithtui.probes.readout import Estimate, Readout

_ADVICE = "Free some, or use a smaller model."
_TOGETHER = 2  # positions whose layers are read at once; their logits take much memory


@dataclass(frozen=True)
class _Position:
    prediction: Prediction
    evidence: Evidence
    remembered: Memory | None  # from the position before
    memory: Memory | None  # for the next
    readout: Readout | None  # if it reads such a position


# The methods of an evaluation share their predictions, and so need to read each only once.
_Estimated = tuple[dict[str, Tensor], Memory | None]
_ESTIMATED = WeakKeyDictionary[Prediction, list[tuple[Readout, Memory | None, _Estimated]]]()


def _estimated(readout: Readout, prediction: Prediction, remembered: Memory | None) -> _Estimated:
    earlier = _ESTIMATED.setdefault(prediction, [])
    for reader, memory, found in earlier:
        if reader is readout and memory is remembered:
            return found
    found = readout.estimate(prediction.residual, prediction.symbols, prediction.symbol, remembered)
    earlier.append((readout, remembered, found))
    return found


class ResultReader:
    """Remembers what it read after each run of tokens, so that a correction reads only anew."""

    def __init__(
        self, model: LanguageModel, readout: Readout | None, shape: Shape, covered: bool
    ) -> None:
        """A step that is not covered gets each layer's readouts, but no estimate or verdict.

        Its `shape` decides only which readouts are shown.
        """
        self._model, self._readout, self._covered = model, readout, covered
        self._fused = readout is not None and readout.detector == "fused"
        self._shown = ["model_digit", "true_digit"]
        self._shown += ["raw_sum", "carry_potential"] * shape.has_columns
        self._shown += ["remainder"] * (shape.operator == "div")
        self._read: dict[Tokens, _Position] = {}
        self._layers: dict[Tokens, tuple[Layer, ...]] = {}

    def prediction(self, before: Tokens) -> Prediction | None:
        """What stood after the result's tokens `before`, if that position was read."""
        return self._read[before].prediction if before in self._read else None

    @torch.inference_mode()
    @advice_if_out_of_memory(_ADVICE)
    def read(self, before: Tokens, prediction: Prediction) -> Evidence:
        """The position after `before`, whose own positions were read."""
        if known := self._read.get(before):
            return known.evidence
        model, residual, proposed = self._model, prediction.residual, prediction.symbol
        position = sum(character in NAMES for character in model.decode(before))
        readout = self._readout
        if readout and not readout.reads(position, proposed):
            readout = None
        remembered = memory = None
        if before:  # a separator is passed over, as it was in training
            last = self._read[before[:-1]]
            remembered = last.remembered if is_layout(model, before[-1]) else last.memory
        streams: dict[str, Tensor] = {}
        if readout and self._covered:
            streams, memory = _estimated(readout, prediction, remembered)
        evidence = Evidence(position, proposed, Estimate(**to_lists(streams, 6)), residual[-1])
        self._read[before] = _Position(prediction, evidence, remembered, memory, readout)
        return evidence

    @torch.inference_mode()
    @advice_if_out_of_memory(_ADVICE)
    def read_layers(self, befores: Iterable[Tokens]) -> None:
        """Add every layer's readouts to positions that were read."""
        due = [before for before in befores if before not in self._layers]
        while due:
            readout = self._read[due[0]].readout
            some = [each for each in due if self._read[each].readout is readout][:_TOGETHER]
            residuals = torch.stack([self._read[each].prediction.residual for each in some])
            found = read_layers(self._model, readout, residuals, self._shown)
            self._layers.update(zip(some, found, strict=True))
            due = [each for each in due if each not in some]

    def result(self, spelling: Spelling, own: Numeral | None = None) -> Numeral:
        """Where the fused reader read it, each position is judged in the light of the others.

        A position that it shares with the model's `own` result keeps the verdict given there.
        """
        estimates = self._estimates(spelling)
        chances: dict[int, list[float]] = {}
        if estimates and all(estimate.fused for estimate in estimates):
            revised = smoothing.marginals(smoothing.links_of(estimates))
            chances = dict(zip(spelling.judged, revised, strict=True))
        verdicts = {
            judged.position: {"error_probability": judged.error_probability}
            for judged in (own.positions if own else ())
            if own and own.written[: judged.position] == spelling.number[: judged.position]
        }

        def position(index: int, emitted: str) -> Digit:
            digit = self._digit(spelling, index, emitted, chances.get(index))
            return digit.model_copy(update=verdicts.get(digit.position))

        written = [position(index, text) for index, text in spelling.texts.items()]
        return Numeral(
            written=spelling.number,
            digits=tuple(each for each in written if each.emitted[0].isdigit()),
            marks=tuple(each for each in written if not each.emitted[0].isdigit()),
            end=position(len(spelling.tokens), NAMES[END]) if spelling.ended else None,
        )

    def verdict(self, spelling: Spelling) -> tuple[float | None, bool]:
        """The chance that a result is wrong, and whether it is flagged.

        Paper A's detectors judge the model's own choice at each position, whatever stands there.
        """
        estimates = self._estimates(spelling)
        chances = [e.error_probability for e in estimates if e.error_probability is not None]
        if not chances or self._readout is None:
            return None, False
        if self._fused:
            right = smoothing.chance_of(smoothing.links_of(estimates), spelling.judged.values())
            return round(1 - right, 6), 1 - right > LIKELY
        return round(1 - prod(1 - c for c in chances), 6), any(e.flagged for e in estimates)

    def _estimates(self, spelling: Spelling) -> list[Estimate]:
        return [self._read[spelling.tokens[:index]].evidence.estimate for index in spelling.judged]

    def _digit(
        self, spelling: Spelling, index: int, emitted: str, fused: list[float] | None
    ) -> Digit:
        read = self._read[spelling.tokens[:index]]
        estimate = read.evidence.estimate if index in spelling.judged else Estimate()
        proposed = self._proposed(read, emitted)
        chances, doubt = fused or estimate.true_digit, estimate.error_probability
        if fused and self._fused:  # zeros after the point stand for the number's end
            meant = spelling.judged[index] if NAMES[proposed] == emitted[:1] else proposed
            doubt = round(1 - fused[min(meant, len(fused) - 1)], 6)
        columns, quotient = "raw_sum" in self._shown, "remainder" in self._shown
        return Digit(
            position=read.evidence.position,
            token_index=spelling.start + index,
            proposed=NAMES[proposed],
            emitted=emitted,
            confidence=round(read.prediction.confidence, 6),
            error_probability=doubt,
            probed=NAMES[likeliest(chances)] if chances else None,
            raw_sum=likeliest(estimate.raw_sum) if columns and estimate.raw_sum else None,
            carry_potential=estimate.carry_potential if columns else None,
            remainder=likeliest(estimate.remainder) if quotient and estimate.remainder else None,
            layers=self._layers.get(spelling.tokens[:index], ()),
        )

    def _proposed(self, read: _Position, emitted: str) -> int:
        """The model's own choice as a symbol. After the number, a point is only a full stop."""
        marks = {".": POINT} if read.evidence.position else {"-": MINUS}
        text = self._model.token_text(read.prediction.token).strip()
        ended = emitted == NAMES[END]
        return read.evidence.proposed if ended else marks.get(text, read.evidence.proposed)
