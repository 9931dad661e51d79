"""Fitting what correction reads: the fused reader, paper B's last layer, and steering."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import torch

from arithtui.correction.rules import steered
from arithtui.model.language_model import LanguageModel
from arithtui.probes.bank import Bank
from arithtui.probes.fused import FusedReader
from arithtui.probes.fused_fitting import Results, fit_reader, read_all
from arithtui.probes.kinds import Scaler
from arithtui.probes.manifest import Curve
from arithtui.probes.probe_set import ProbeSet
from arithtui.progress import Report, Stage
from arithtui.symbols import END
from arithtui.training.layer_probes import fit_on
from arithtui.training.selection import Selection

_FUSED_LAYERS = 6
_COMMON = 1_000  # results; a rarer kind of step is repeated in each epoch
_MULTIPLES = (0.25, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0)
_LAST_LAYER_BYTES = 2**30


def fused_layers(curves: Sequence[Curve]) -> tuple[int, ...]:
    """The best layers of the three streams in turn, by validation accuracy."""
    wanted = ("raw_sum", "carry_potential", "true_digit")
    rankings = [
        [layer for _, layer in sorted(zip(curve.validation, curve.layers, strict=True))[::-1]]
        for curve in curves
        if (curve.kind, curve.stream) == ("mlp", "residual") and curve.target in wanted
    ]
    return tuple(sorted(list(dict.fromkeys(chain(*zip(*rankings, strict=True))))[:_FUSED_LAYERS]))


def fit_fused(
    reader: FusedReader, selection: Selection, layers: Sequence[int], title: str, report: Report
) -> np.ndarray:
    """Fit `reader`, and give its [rows, 11] distribution at the held-out rows."""
    rows, store = selection.rows, selection.store
    stage = Stage(report, f"Reading states for {title}", len(layers), "layers")
    features = torch.empty(len(rows), len(layers), store.manifest.model.width, dtype=torch.half)
    learnt = selection.sample("train", most=20_000)
    for column, layer in enumerate(layers):
        states = store.states([layer], np.arange(len(rows)), report=lambda _: stage.advance(0))
        scaler = Scaler.fitted(states[:, learnt])
        reader.scaler.mean[column], reader.scaler.spread[column] = scaler.mean[0], scaler.spread[0]
        features[:, column] = scaler(states)[0]
        stage.advance()
    data = Results(
        features.flatten(1),
        torch.from_numpy(rows.model_symbols),
        *(torch.from_numpy(rows.labels(t)) for t in ("true_digit", "raw_sum", "carry_potential")),
        torch.from_numpy(rows.right_prefix).long(),
    )
    train, validation, test = map(selection.runs, ("train", "validation", "test"))
    kind = selection.kinds[1][train[:, 0]]
    repeats = np.sqrt(min(_COMMON, len(train) / 10) / np.bincount(kind)[kind]).round().clip(1, 4)
    train = train.repeat_interleave(torch.from_numpy(repeats).long(), 0)
    stage = Stage(report, f"Fitting {title}", 100, "%")
    epochs = selection.fitting.epochs
    reader.requires_grad_(True)
    fit_reader(reader, data, train, validation, epochs, lambda done: stage.advance(100 * done))
    index, streams = read_all(reader, data, torch.cat([validation, test]))
    chances = np.zeros((len(rows), END + 1), np.float32)
    chances[index] = streams.fused.exp()
    return chances


def fit_last_layer(bank: Bank, selection: Selection, device: torch.device, report: Report) -> None:
    model = selection.store.manifest.model
    index = {
        "train": selection.sample("train", most=_LAST_LAYER_BYTES // (4 * model.width)),
        "validation": selection.sample("validation"),
    }
    stage = Stage(report, "Fitting paper B's recipe", 1, "layers")
    fit_on(bank.requires_grad_(True), selection, [model.layers - 1], index, device, stage)


@torch.no_grad()
def fit_steering(
    probes: ProbeSet, selection: Selection, wanted: np.ndarray, model: LanguageModel
) -> float:
    """Set the centroids, and give the multiple that validates best.

    `wanted` is the true-digit distribution at the selection's validation sample.
    """
    rows, last = selection.rows, [model.identity.layers - 1]

    def last_states(index: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
        states = selection.store.states(last, index)[0].to(model.device)
        return states, torch.from_numpy(rows.model_digit[index]).long().to(model.device)

    states, said = last_states(selection.sample("train"))
    counts = torch.bincount(said, minlength=END + 1)[:, None]
    sums = torch.zeros_like(probes.centroids).index_add_(0, said, states)
    probes.centroids = torch.where(counts > 0, sums / counts.clamp(min=1), states.mean(0))

    index = selection.sample("validation")[: len(wanted)]
    states, said = last_states(index)

    def accuracy(multiple: float) -> float:
        pushed = steered(states, said, states.new_tensor(wanted), probes.centroids, multiple)
        return float((model.head(pushed).argmax(-1).cpu().numpy() == rows.true_digit[index]).mean())

    return max(_MULTIPLES, key=accuracy)
