"""What the model writes, and what the probes read, with one change to its run."""

import re
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass

import torch
from torch import Tensor
from transformers import DynamicCache

from arithtui.answering.layers import read_layers
from arithtui.answering.setup import Setup
from arithtui.base.readouts import Layer
from arithtui.patching.cues import Cue
from arithtui.patching.results import Attempt, ChangeOutcome, ProbeReading
from arithtui.patching.taps import head_part, tapped
from arithtui.probes.manifest import Manifest

_NUMBER = re.compile(r"\s*-?[0-9.,]*")
_SPARE_TOKENS = 4  # written past the true result's length
_SHOWN = {"raw_sum": "raw sum", "carry_potential": "carry Φ", "true_digit": "true digit"}


@dataclass(frozen=True)
class Change:
    words: str
    stream: str
    layer: int
    # From a token's index and its state, [width], to the state that takes its place.
    replace: Callable[[int, Tensor], Tensor]
    head: int | None = None  # if only its features are taken from there
    rivals: tuple[int, ...] = ()  # the digits that it is meant to decide between


def outcome_of(setup: Setup, cue: Cue, change: Change) -> ChangeOutcome:
    before, after = _attempt(setup, cue, None), _attempt(setup, cue, change)
    readings: list[ProbeReading] = []
    note: str | None = "there are no probes for this model"
    if setup.probes and setup.readout:
        for target, name in _SHOWN.items():
            ranked = _best_layers(setup.probes.manifest, setup.readout.kind, target)
            if reached := [layer for layer in ranked if layer >= change.layer]:
                old, new = (_value(each.layers[reached[0]], target) for each in (before, after))
                readings.append(ProbeReading(name=name, layer=reached[0], before=old, after=new))
        covered = cue.posed.coverage.covers(cue.operation.expression)
        note = None if covered else "the probes were not validated on such a question"
    return ChangeOutcome(
        question=cue.operation.text(),
        truth=cue.operation.result,
        given=cue.given_text,
        change=change.words,
        rivals=change.rivals,
        before=before,
        after=after,
        readings=tuple(readings),
        note=note,
    )


def _attempt(setup: Setup, cue: Cue, change: Change | None) -> Attempt:
    """Greedy, to the end of the number. The cache is its own, and goes with it."""
    model, cache, tokens = setup.model, DynamicCache(), cue.tokens
    done, first_own = 0, len(cue.posed.prompt.tokens)
    last_states: list[Tensor] = []  # [layers, width] at each token that it writes from

    def edit(states: Tensor) -> Tensor:
        assert change
        part, edited = head_part(model, change.head, states), states.clone()
        for index, state in enumerate(states[0], done):
            edited[0, index - done, part] = change.replace(index, state)[part].to(state)
        return edited

    with ExitStack() as hooks:
        if change:
            hooks.enter_context(tapped(model, change.stream, change.layer, edit))
        while len(tokens) - first_own < len(cue.result) + _SPARE_TOKENS:
            new = torch.tensor([tokens[done:]], device=model.device)
            last = torch.tensor([new.shape[1] - 1], device=model.device)
            states = model.run({"input_ids": new}, cache, ["residual"], last)["residual"][0]
            last_states.append(states)
            done, tokens = len(tokens), [*tokens, int(model.unembed(states[-1:]).argmax())]
            if not _NUMBER.fullmatch(model.decode(tokens[first_own:], special=True)):
                break
    text = model.decode(tokens[first_own:], special=True)
    number = _NUMBER.match(text)
    (layers,) = read_layers(model, setup.readout, last_states[0][None], ("model_digit", *_SHOWN))
    return Attempt(
        written=(number and number[0].strip().rstrip(".,")) or text.strip(),
        chances=tuple(model.head(last_states[0][-1:])[0].tolist()),
        layers=layers,
    )


def _best_layers(manifest: Manifest, kind: str, target: str) -> list[int]:
    """Best first, by the validation accuracy of the probe that is shown."""
    curves = [c for c in manifest.curves if c.target == target and c.stream == "residual"]
    if not curves:
        return []
    curve = next((curve for curve in curves if curve.kind == kind), curves[-1])
    accuracies = dict(zip(curve.layers, curve.validation, strict=True))
    return sorted(accuracies, key=accuracies.__getitem__, reverse=True)


def _value(layer: Layer, target: str) -> str:
    value = getattr(layer, target)
    if value is None or target in layer.uninformed:
        return "–"
    return f"{value:.2f}" if isinstance(value, float) else str(value)
