"""From an activation store to a scored probe set."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from arithtui.arithmetic.operations.columns import HIGHEST_CARRY
from arithtui.base.errors import InputError
from arithtui.base.progress import Progress, Report, Stage, silent
from arithtui.base.readouts import LIKELY
from arithtui.base.symbols import END
from arithtui.model.language_model import LanguageModel
from arithtui.model.memory import advice_if_out_of_memory
from arithtui.probes.bank import Bank
from arithtui.probes.detectors import probes_needed
from arithtui.probes.kinds import PROBES
from arithtui.probes.manifest import Curve, Manifest, ReaderDesign, Selectivity
from arithtui.probes.probe_set import ProbeSet
from arithtui.probes.step_kind import StepKind
from arithtui.probes.targets import EARLY_LAYERS, LOWEST_CARRY
from arithtui.training import scoring, selectivity
from arithtui.training.contexts import example_prompts
from arithtui.training.covering import FEWEST_LEARNT, coverage, training_results
from arithtui.training.examples import find_examples
from arithtui.training.layer_probes import fit_layers, fit_on
from arithtui.training.readers import Features, Readings, fit_fused, fused_layers
from arithtui.training.recipe import Fitting, Recipe
from arithtui.training.selection import Selection
from arithtui.training.selective import fit_selective
from arithtui.training.steering import fit_steering
from arithtui.training.store import Store
from arithtui.training.styles import best_style, try_styles
from arithtui.training.verdicts import Verdicts, best_thresholds

_STEERING_ROWS = 500
_LAST_LAYER_BYTES = 2**28
_CONTROL_UNITS = 128


def probe_names(fitting: Fitting, detectors: tuple[str, ...]) -> tuple[str, ...]:
    """Each kind for each target that it can read, and whatever the detectors need."""
    asked = [f"{k}/{t}" for k in fitting.kinds for t in fitting.targets if PROBES[k].reads(t)]
    names = tuple(dict.fromkeys(asked + [n for d in detectors for n in probes_needed(d)]))
    if not names:
        raise InputError("None of these probe kinds can read these targets. Add the kind mlp.")
    return names


def fit(
    model: LanguageModel,
    store: Store,
    fitting: Fitting,
    report: Report = silent,
    on_curves: Callable[[list[Curve]], None] = silent,
) -> ProbeSet:
    Recipe(collection=store.collection, fitting=fitting).checked(store.manifest.model.layers)
    store.manifest.model.require(model.identity, store.folder)
    report(Progress("Reading the store"))
    run = _Fit(model, Selection(store, fitting), report)
    advice = "Fit fewer layers or smaller probes, or use --device cpu."
    cards = [model.device] if model.device.type == "cuda" else []
    with advice_if_out_of_memory(advice), torch.random.fork_rng(cards):
        torch.manual_seed(fitting.seed)
        probes = run.layers(on_curves)
        readings = run.readers(probes)
        run.twins(probes)
        run.scores(probes, readings)
        run.style(probes)
        run.examples(probes.eval().requires_grad_(False))
    return probes


class _Fit:
    """The stages of a fit, in their order. Each adds to the set's weights and its manifest."""

    def __init__(self, model: LanguageModel, selection: Selection, report: Report) -> None:
        self._model, self._selection, self._report = model, selection, report
        self._store, self._fitting, self._rows = selection.store, selection.fitting, selection.rows
        self._device = model.device
        self._twins = selectivity.Twins(selection)

    def layers(self, on_curves: Callable[[list[Curve]], None]) -> ProbeSet:
        store, fitting, identity = self._store, self._fitting, self._model.identity
        sampling = "balanced" if fitting.balanced else store.collection.sampling
        # The fused reader has to have seen numbers end.
        detectors = tuple(n for n in fitting.detectors if n != "fused" or sampling == "live")
        by_layer = [name for name in detectors if name != "fused"]
        names = self._selection.learnable(probe_names(fitting, detectors))
        layers = fitting.layers or store.layers
        what = (self._selection, layers, names, by_layer, self._device, self._report)
        bank, curves = fit_layers(*what, on_curves=on_curves)
        for stream in store.collection.streams:
            if stream != "residual":
                curves += fit_layers(*what, stream)[1]
        met = self._rows.carry[self._rows.in_split("train")].clip(LOWEST_CARRY, HIGHEST_CARRY)
        carries = min(int(met.min()), 0), max(int(met.max()), 0)
        has_last = identity.layers - 1 in store.layers and sampling != "balanced"
        manifest = Manifest(
            model=identity,
            recipe=Recipe(collection=store.collection, fitting=fitting).model_dump(mode="json"),
            prompts=example_prompts(self._model, store.collection),
            sampling=sampling,
            layers=layers,
            probes=names,
            hidden=fitting.hidden,
            detectors=_best_first(detectors, curves),
            readers=self._designs(curves, carries) if "fused" in detectors else {},
            last_layer=has_last and any(name.endswith("/raw_sum") for name in names),
            carries=carries,
            curves=tuple(curves),
        )
        probes = ProbeSet(manifest).to(self._device)
        probes.bank = bank
        return probes

    def _designs(self, curves: list[Curve], carries: tuple[int, int]) -> dict[str, ReaderDesign]:
        fused = ReaderDesign(
            layers=fused_layers(curves, self._fitting.units),
            carries=carries,
            units=self._fitting.units,
            carry_out=self._rows.has_slips,  # or it would learn to trust the digit before
            marks=True,
            gated=True,
        )
        early = tuple(layer for layer in EARLY_LAYERS if layer in self._store.layers)
        if not (early and self._twins.tasks):
            return {"fused": fused}
        control = ReaderDesign(
            layers=early, carries=carries, units=_CONTROL_UNITS, logits=False, gated=True
        )
        return {"fused": fused, "control": control}

    def readers(self, probes: ProbeSet) -> Readings | None:
        """Gives what the fused reader makes of the held-out rows."""
        selection, device, report = self._selection, self._device, self._report
        if probes.last_layer:
            model = self._model.identity
            index = {
                "train": selection.sample("train", most=_LAST_LAYER_BYTES // (4 * model.width)),
                "validation": selection.sample("validation"),
            }
            stage = Stage(report, "Fitting paper B's recipe", 1, "layers")
            bank = probes.last_layer.requires_grad_(True)
            fit_on(bank, selection, [model.layers - 1], index, device, stage)
        if probes.control:
            main, _ = self._twins.of_main()
            features = Features(main, probes.control.design, device, report)
            stage = Stage(report, "Fitting the early-layer control", 1, "readers")
            fit_fused(probes.control, main, features, stage)
        if not probes.fused:
            return None
        features = Features(selection, probes.fused.design, device, report)
        stage = Stage(report, "Fitting the fused reader", 1, "readers")
        return fit_fused(probes.fused, selection, features, stage)

    def twins(self, probes: ProbeSet) -> None:
        twins, manifest, device, report = self._twins, probes.manifest, self._device, self._report
        if not twins.tasks:
            return
        _note(probes, curves=tuple(selectivity.with_twins(manifest.curves, twins, device, report)))
        found: list[Selectivity] = []
        if probes.fused:
            found += selectivity.of_fused(twins, probes.fused.design, device, report)
            asked, twin = twins.of_main()
            columns = asked.rows.has_columns[asked.chosen].any()
            if columns and (best := fit_selective(asked, twin, device, report)):
                probes.selective, task = best.reader, twins.tasks[twins.main]
                right = best.asked["test"], best.twin["test"]
                found.append(selectivity.selectivity("selective", task, *right))
                kinds, index = asked.kinds
                _note(
                    probes,
                    readers=manifest.readers | {"selective": best.reader.design},
                    selective_coverage=tuple(kinds[n] for n in np.unique(index[asked.chosen])),
                )
        if probes.last_layer:
            found += selectivity.of_paper_b(twins, device, report)
        _note(probes, selectivity=tuple(found))

    def scores(self, probes: ProbeSet, readings: Readings | None) -> None:
        selection, rows, manifest = self._selection, self._rows, probes.manifest
        transfer = tuple(scoring.transfer(selection, manifest.curves, self._device, self._report))
        self._report(Progress("Scoring"))
        verdicts = Verdicts.of(selection, readings)
        thresholds = best_thresholds(selection, verdicts)
        covered, harmed = coverage(selection, verdicts, thresholds if readings else None)
        curves = {(c.kind, c.target): c for c in manifest.curves if c.stream == "residual"}
        detectors = {}
        if readings:
            chance = 1 - readings.chances[np.arange(len(rows)), rows.model_symbol]
            detectors["fused"] = chance, chance > LIKELY
        elif manifest.detectors:
            name, index = manifest.detectors[0], selection.sample("test", most=None)
            bank, features = self._at_best_layer(probes, curves["detector", name], index)
            detectors[name] = np.zeros(len(rows)), np.zeros(len(rows), bool)
            for whole, values in zip(detectors[name], bank.detect(name, features), strict=True):
                whole[index] = values[0].cpu().numpy()
        chances = {"fused": readings.chances} if readings else {}
        _note(
            probes,
            transfer=transfer,
            thresholds=thresholds,
            coverage=tuple(covered),
            harmed=tuple(kind for kind in harmed if not kind.can_be_asked_again),
            judged_only=tuple(kind for kind in harmed if kind.can_be_asked_again),
            scores=tuple(scoring.task_scores(selection, chances, detectors)),
        )
        _note(probes, unproven=_unproven(selection, probes.manifest))
        digit_curves = [curve for (_, target), curve in curves.items() if target == "true_digit"]
        if digit_curves and self._model.identity.layers - 1 in self._store.layers:
            index = selection.sample("validation")[:_STEERING_ROWS]
            if readings:
                wanted = readings.chances[index, : END + 1]
            else:
                best = max(digit_curves, key=lambda curve: max(curve.validation))
                bank, features = self._at_best_layer(probes, best, index)
                wanted = bank.distribution(f"{best.kind}/true_digit", features)[0].cpu().numpy()
            _note(
                probes, steering=fit_steering(probes, selection, wanted, self._model, self._report)
            )

    def style(self, probes: ProbeSet) -> None:
        covered = probes.manifest.coverage
        trial = try_styles(self._model, self._store.collection, covered, self._report)
        _note(probes, style=best_style(covered, trial), style_trial=trial)

    def examples(self, probes: ProbeSet) -> None:
        _note(probes, examples=find_examples(self._model, probes, self._selection, self._report))

    def _at_best_layer(
        self, probes: ProbeSet, curve: Curve, index: np.ndarray
    ) -> tuple[Bank, torch.Tensor]:
        bank = probes.bank.at(probes.manifest.layers.index(curve.best_layer))
        return bank, bank.scaler(self._store.states([curve.best_layer], index).to(self._device))


def _note(probes: ProbeSet, **fields: Any) -> None:
    probes.manifest = probes.manifest.model_copy(update=fields)


def _unproven(selection: Selection, manifest: Manifest) -> tuple[StepKind, ...]:
    """The kinds that were met often enough in training, are not `harmed`, and are not covered."""
    (kinds, kind_of_row), firsts = selection.kinds, training_results(selection)
    learnt = np.flatnonzero(np.bincount(kind_of_row[firsts]) >= FEWEST_LEARNT)
    left_out = (kinds[number] for number in learnt if not manifest.covers(kinds[number]))
    return tuple(kind for kind in left_out if kind not in manifest.harmed)


def _best_first(detectors: tuple[str, ...], curves: list[Curve]) -> tuple[str, ...]:
    best = {
        c.target: max(c.validation)
        for c in curves
        if (c.kind, c.stream) == ("detector", "residual")
    }
    return tuple(sorted(detectors, key=lambda name: -best.get(name, 2)))  # fused has no curve
