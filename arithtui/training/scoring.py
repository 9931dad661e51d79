"""A probe set's held-out scores."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import torch

from arithtui.base.progress import Report, Stage
from arithtui.base.scores import Score
from arithtui.probes.bank import Bank
from arithtui.probes.manifest import Curve, TaskScores, Transfer
from arithtui.probes.metrics import score_detector
from arithtui.training.covering import FEWEST_LEARNT
from arithtui.training.layer_probes import curves_of, fit_on
from arithtui.training.selection import Selection


def task_scores(
    selection: Selection,
    readers: Mapping[str, np.ndarray],
    detectors: Mapping[str, tuple[np.ndarray, np.ndarray]],
) -> Iterator[TaskScores]:
    """`readers` give [rows, symbols] distributions; `detectors` an error's chance and flag."""
    rows = selection.rows
    right = {"none": ~rows.wrong} | {n: c.argmax(1) == rows.true_symbol for n, c in readers.items()}
    doubt = 1 - rows.model_symbols[np.arange(len(rows)), rows.model_digit]
    detectors = {**detectors, "model's confidence": (doubt, doubt > 0.5)}
    for number, part in enumerate(selection.store.collection.parts):
        among = (rows.part == number) & rows.in_split("test")
        results = {name: selection.results_right(hits, among) for name, hits in right.items()}
        digits = selection.sample("test", among, None)
        yield TaskScores(
            task=part.task,
            prompt=part.prompt,
            results={name: Score.rate(int(r.sum()), len(r)) for name, r in results.items()},
            detectors={
                name: score_detector(rows.wrong[digits], chance[digits], flagged[digits])
                for name, (chance, flagged) in detectors.items()
            },
        )


def transfer(
    selection: Selection, curves: Sequence[Curve], device: torch.device, report: Report
) -> Iterator[Transfer]:
    """For the true digit and for correctness, at the layer where each validated best."""
    prompts = selection.store.prompts()
    names = dict.fromkeys(part.prompt for part in selection.store.collection.parts)
    tests = {
        name: index for name in names if len(index := selection.sample("test", prompts == name))
    }
    best = {
        curve.target: curve.best_layer
        for curve in curves
        if (curve.kind, curve.stream) == ("mlp", "residual")
        and curve.target in ("true_digit", "error")
    }
    if len(tests) < 2:
        return
    width = selection.store.manifest.model.width
    stage = Stage(report, "Measuring transfer", len(best) * len(tests), "probes")
    for target, layer in best.items():
        for source in tests:
            own = {s: selection.sample(s, prompts == source) for s in ("train", "validation")}
            if len(own["train"]) < FEWEST_LEARNT or not len(own["validation"]):
                continue
            bank = Bank(1, width, 256, [f"mlp/{target}"], ())
            samples = fit_on(bank, selection, [layer], own | tests, device, stage)
            for name in tests:
                (curve,) = curves_of(bank, selection, (layer,), own | tests, samples, test=name)
                yield Transfer(
                    target=target,
                    layer=layer,
                    trained_on=source,
                    tested_on=name,
                    accuracy=curve.score(),
                    majority=curve.majority,
                )
            del samples  # or two would be on the card at once
