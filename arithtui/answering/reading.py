"""Reading the positions of one result, for the panels and for correction."""

from typing import Any

import torch
from torch import Tensor

from arithtui.answering.answer import Digit, Layer
from arithtui.correction.rules import Evidence, likeliest
from arithtui.model.decoder import Prediction
from arithtui.model.language_model import LanguageModel
from arithtui.model.memory import advice_if_out_of_memory
from arithtui.probes.readout import Estimate, Readout, to_lists
from arithtui.symbols import NAMES

Tokens = tuple[int, ...]


class ResultReader:
    """Remembers what it read after each run of tokens, so that a correction reads only anew."""

    def __init__(
        self, model: LanguageModel, readout: Readout | None, start: int, layers: bool
    ) -> None:
        self.readout = readout  # None where the step is not covered
        self.start = start  # the index of the result's first token
        self._model, self._layers = model, layers
        self._read: dict[Tokens, tuple[Prediction, Evidence, Tensor | None]] = {}
        self._digits: dict[Tokens, Digit] = {}

    def knows(self, before: Tokens) -> bool:
        return before in self._read

    def read(self, before: Tokens, prediction: Prediction) -> None:
        """The position after the result's tokens `before`, whose own positions were read."""
        position = sum(map(str.isdigit, self._model.decode(before)))
        estimate, memory = Estimate(), None
        if self.readout and self.readout.reads(position, prediction.symbol):
            estimate, memory = self.readout.estimate(
                prediction.residual,
                prediction.symbols,
                prediction.symbol,
                self._read[before[:-1]][2] if before else None,
            )
        evidence = Evidence(position, prediction.symbol, estimate, prediction.residual[-1])
        self._read[before] = prediction, evidence, memory

    def evidence(self, before: Tokens) -> Evidence:
        return self._read[before][1]

    def digit(self, before: Tokens, emitted: str) -> Digit:
        if before not in self._digits:
            prediction, evidence, _ = self._read[before]
            estimate = evidence.estimate
            chances = estimate.fused or estimate.true_digit
            self._digits[before] = Digit(
                position=evidence.position,
                token_index=self.start + len(before),
                proposed=NAMES[evidence.proposed],
                emitted=emitted,
                confidence=round(prediction.confidence, 6),
                error_probability=estimate.error_probability,
                probed=NAMES[likeliest(chances)] if chances else None,
                raw_sum=likeliest(estimate.raw_sum) if estimate.raw_sum else None,
                carry_potential=estimate.carry_potential,
                layers=self._every_layer(prediction, estimate) if self._layers else (),
            )
        return self._digits[before].model_copy(update={"emitted": emitted})

    @torch.inference_mode()
    @advice_if_out_of_memory("Free some, or use a smaller model.")
    def _every_layer(self, prediction: Prediction, estimate: Estimate) -> tuple[Layer, ...]:
        model = self._model
        logits = model.unembed(prediction.residual)  # the logit lens: [layers, vocabulary]
        tensors = {"token": logits.max(-1).indices, "lens": model.symbols(logits)}
        rows: dict[int, int] = {}
        if self.readout and estimate != Estimate():
            tensors |= self.readout.layers(prediction.residual)
            rows = {layer: row for row, layer in enumerate(self.readout.layer_numbers)}
        found = to_lists(tensors, places=3)
        tokens, lenses = found.pop("token"), found.pop("lens")
        return tuple(
            _layer(
                layer,
                model.decode([int(tokens[layer])], special=True),
                lenses[layer],
                {name: values[rows[layer]] for name, values in found.items() if layer in rows},
            )
            for layer in range(len(tokens))
        )


def _layer(layer: int, token: str, lens: list[float], found: dict[str, Any]) -> Layer:
    said, true, raw_sum = map(found.get, ("model_digit", "true_digit", "raw_sum"))
    chances = {"logit_lens": lens, "will_say": said, "true_digit": true, "raw_sum": raw_sum}
    return Layer(
        layer=layer,
        logit_lens=token,
        will_say=NAMES[likeliest(said)] if said else None,
        true_digit=NAMES[likeliest(true)] if true else None,
        raw_sum=likeliest(raw_sum) if raw_sum else None,
        carry_potential=found.get("carry_potential"),
        error_probability=found.get("error"),
        distributions={name: tuple(values) for name, values in chances.items() if values},
    )
