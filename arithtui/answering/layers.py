"""Every layer's readouts at one position."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor

from arithtui.base.readouts import Layer
from arithtui.base.symbols import NAMES
from arithtui.correction.rules import likeliest
from arithtui.model.head import greedy
from arithtui.model.language_model import LanguageModel
from arithtui.probes.readout import Readout


def read_layers(
    model: LanguageModel, readout: Readout | None, residual: Tensor, targets: Sequence[str]
) -> dict[str, Tensor]:
    """The logit lens and the probes. They stay on the device."""
    logits = model.output.sharp(residual)  # [layers, vocabulary]
    tokens = greedy(logits)
    found = {"lens": model.symbols(logits)} | (readout.layers(residual, targets) if readout else {})
    return {"token": tokens} | {n: read.round(decimals=3) for n, read in found.items()}


def as_layers(
    model: LanguageModel, readout: Readout | None, found: dict[str, Any]
) -> tuple[Layer, ...]:
    """`found` is what `read_layers` gave, as lists."""
    tokens, lenses = found.pop("token"), found.pop("lens")
    rows = {layer: row for row, layer in enumerate(readout.layer_numbers)} if readout else {}
    return tuple(
        _layer(
            layer,
            model.token_text(int(token)),
            lenses[layer],
            {name: values[rows[layer]] for name, values in found.items() if layer in rows},
            readout.uninformed.get(layer, ()) if readout else (),
        )
        for layer, token in enumerate(tokens)
    )


def _layer(
    layer: int, token: str, lens: list[float], found: dict[str, Any], uninformed: tuple[str, ...]
) -> Layer:
    said, true, raw_sum, remainder = map(
        found.get, ("model_digit", "true_digit", "raw_sum", "remainder")
    )
    chances = {
        "logit_lens": lens,
        "will_say": said,
        "true_digit": true,
        "raw_sum": raw_sum,
        "remainder": remainder,
    }
    return Layer(
        layer=layer,
        logit_lens=token,
        will_say=NAMES[likeliest(said)] if said else None,
        true_digit=NAMES[likeliest(true)] if true else None,
        raw_sum=likeliest(raw_sum) if raw_sum else None,
        carry_potential=found.get("carry_potential"),
        remainder=likeliest(remainder) if remainder else None,
        uninformed=tuple(target for target in uninformed if target in found),
        error_probability=found.get("error"),
        distributions={name: tuple(values) for name, values in chances.items() if values},
    )
