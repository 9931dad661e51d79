"""Every layer's readouts at some positions."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from arithtui.base.readouts import Layer
from arithtui.base.symbols import NAMES
from arithtui.correction.rules import likeliest
from arithtui.model.head import greedy
from arithtui.model.language_model import LanguageModel
from arithtui.probes.readout import Readout


def read_layers(
    model: LanguageModel, readout: Readout | None, residuals: Tensor, targets: Sequence[str]
) -> list[tuple[Layer, ...]]:
    """The logit lens and the probes, for each of [positions, layers, width] states."""
    logits = model.output.sharp(residuals.flatten(0, 1))
    lens = {"token": greedy(logits), "lens": model.symbols(logits)}
    read = {name: each.unflatten(0, residuals.shape[:2]) for name, each in lens.items()}
    found = to_lists(read | (readout.layers(residuals, targets) if readout else {}), decimals=3)
    return [
        _as_layers(model, readout, {name: values[position] for name, values in found.items()})
        for position in range(len(residuals))
    ]


def to_lists(tensors: dict[str, Tensor], decimals: int) -> dict[str, Any]:
    """The same as rounded Python numbers, in one transfer from the device."""
    if not tensors:
        return {}
    flat = torch.cat([tensor.flatten().float() for tensor in tensors.values()]).cpu().double()
    pieces = iter(flat.round(decimals=decimals).split([t.numel() for t in tensors.values()]))
    return {name: next(pieces).view(tensor.shape).tolist() for name, tensor in tensors.items()}


def _as_layers(
    model: LanguageModel, readout: Readout | None, found: dict[str, Any]
) -> tuple[Layer, ...]:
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
