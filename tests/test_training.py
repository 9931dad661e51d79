"""From a store to a probe set: presets, refusals, scores and the library."""

import shutil
from collections import Counter
from dataclasses import replace
from itertools import chain

import numpy as np
import pytest

from arithtui import Explorer, InputError
from arithtui.arithmetic.operations.operation import operation_of
from arithtui.arithmetic.problems.splits import split_of
from arithtui.arithmetic.problems.tasks import Task
from arithtui.arithmetic.problems.templates import templates
from arithtui.base import folders
from arithtui.base.errors import Cancelled
from arithtui.base.options import DETECTORS, KINDS
from arithtui.probes import library
from arithtui.probes.step_kind import StepKind, Thresholds
from arithtui.training.collecting import collect
from arithtui.training.covering import coverage
from arithtui.training.fit import fit
from arithtui.training.forecast import forecast
from arithtui.training.planning import plan_problems
from arithtui.training.presets import LADDER, PRESETS, preset
from arithtui.training.readers import Readings
from arithtui.training.recipe import STREAMS, Collection, Fitting, Part, Recipe, rows_expected
from arithtui.training.run import train, usual_store
from arithtui.training.selection import Selection
from arithtui.training.sizing import preset_for
from arithtui.training.store import Store
from arithtui.training.verdicts import Verdicts
from tests import tiny

ONE_PROBE = Fitting(targets=("true_digit",), kinds=("linear",), detectors=())


def _erring_from(task):
    return lambda tried, *_: 0.6 if LADDER.index(tried) >= LADDER.index(task) else 0.01


def _store_where_the_model_says(digits):
    store = Store(tiny.store().folder)
    store.rows = replace(store.rows, model_digit=digits, model_symbol=digits)
    return store


def _files(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


@pytest.mark.parametrize("name", ["quick", "standard"])
@pytest.mark.parametrize("task", LADDER)
def test_presets_centre_on_the_size_at_which_the_model_errs(name, task):
    parts = preset(name, _erring_from(task)).checked().collection.parts
    tasks = [part.task for part in parts]
    assert task in tasks and ("add:2x2" if name == "quick" else "add:2x1") in tasks
    assert {"everyday", "everyday-words"} <= set(tasks)
    assert name != "quick" or tasks[-1] == task


@pytest.mark.parametrize("task", ["add:2x4", "add:2x5", "add:2x8", "add:3x10"])
def test_quick_plans_enough_to_cover_each_operation_and_each_size_of_sum(task):
    collection = preset("quick", _erring_from(task)).collection
    words, *typed = (plan_problems(collection, part) for part in collection.parts)
    firsts = Counter((split_of(p), templates()[p.template].signs[0]) for p in words)
    assert all(firsts["train", sign] >= 5 and firsts["validation", sign] >= 2 for sign in "+-*/")
    counts = Counter()
    for problem in chain(*typed):
        shape = operation_of(problem.expression).shape
        kind = StepKind.of("", shape.operator, shape.lengths, shape.decimals)
        counts.update((split_of(problem), each) for each in (kind, kind.family))
    sizes = range(2, max(Task.parse(task).max_digits, 5) + 1)
    kinds = [StepKind.of("", "add", (n, n)) for n in sizes]
    kinds += [StepKind.of("", "add", (n, 1)) for n in sizes[1:]]
    kinds += [StepKind.of("", name, (1, 1)).family for name in ("add", "sub", "mul", "div")]
    assert not [k for k in kinds if counts["train", k] < 30 or counts["validation", k] < 5]


@pytest.mark.parametrize("task", ["add:2x8", "add:3x10", "mul:2x2", "everyday"])
def test_a_stores_rows_are_foreseen_within_the_margin_of_the_disk_cap(task, tmp_path):
    collection = Collection(parts=(Part(task=task, prompt="paper-b", count=40),))
    rows = len(collect(tiny.model(), collection, tmp_path).rows)
    assert 0.8 < rows / rows_expected(collection) < 1.2


def test_a_model_that_never_errs_gets_advice():
    with pytest.raises(InputError, match=r"hardly errs.*smaller model"):
        preset("quick", lambda *_: 0.0)


@pytest.mark.parametrize("rate", [0.02, 0.3, 0.5, 0.9])
def test_paper_as_pool_holds_enough_of_the_rarer_class(rate):
    recipe = preset("paper-a", lambda *_: rate).checked()
    assert 460 <= recipe.collection.parts[0].count * min(rate, 1 - rate) <= 700
    assert recipe.fitting.balanced == 800


def test_presets_are_sized_by_trying_the_model():
    recipes = {name: preset_for(tiny.model(), name).checked() for name in PRESETS}
    assert recipes["quick"].collection.parts[-1].task == "add:2x2"
    assert recipes["paper-b"].collection.parts == (
        Part(task="add:3x10", prompt="paper-b", count=10_000),
    )


def test_the_forecast_knows_the_disk_and_what_is_already_collected():
    model, recipe = tiny.model(), Recipe(collection=tiny.SMALL_SUMS)
    before = forecast(model, recipe)
    store = collect(model, recipe.collection, usual_store(model.identity, recipe.collection))
    size = sum(map(len, _files(store.folder).values()))
    assert before.collected == 0 and size / 2 < before.disk_bytes < 2 * size
    assert forecast(model, recipe).collected > 0.9


@pytest.mark.parametrize(("shift", "what"), [(0, "right"), (1, "wrong")])
def test_a_model_that_is_always_right_or_always_wrong_gets_advice(shift, what):
    store = _store_where_the_model_says((tiny.store().rows.true_digit + shift) % 11)
    with pytest.raises(InputError, match=rf"model is {what} on (\d+) of \1 .*quick preset"):
        fit(tiny.model(), store, ONE_PROBE)


@pytest.mark.parametrize(
    ("count", "fitting", "message"),
    [
        (20, ONE_PROBE, "Too few problems"),
        (101, ONE_PROBE, "offers only 100"),
        (0, ONE_PROBE, "at least 1"),
        (100, Fitting(layers=(9,)), "Layer 9"),
        (100, Fitting(kinds=("cubic",)), "no probe kind"),
        (100, Fitting(hidden=0), "hidden"),
        (100, Fitting(kinds=("linear",), targets=("error",), detectors=()), "Add the kind mlp"),
    ],
)
def test_a_recipe_that_can_give_no_probe_is_refused(count, fitting, message, tmp_path):
    collection = Collection(parts=(Part(task="add:2x1", prompt="paper-b", count=count),))
    with pytest.raises(InputError, match=message):
        train(tiny.model(), collection, fitting, tmp_path / "out")
    assert not _files(tmp_path / "out")


def test_balanced_sampling_has_as_many_wrong_as_right_and_takes_digits_in_turn(tmp_path):
    collection = Collection(
        parts=(Part(task="add:2x2", prompt="paper-b", count=400),), sampling="balanced"
    )
    store = collect(tiny.model(), collection, tmp_path / "store")
    true = store.rows.true_digit
    said = (true + (store.rows.problem % 3 == 0)) % 10
    store.rows = replace(store.rows, model_digit=said, model_symbol=said)
    fitting = Fitting(kinds=("circular",), detectors=("separate-circular",), balanced=100)
    selection, rows = Selection(store, fitting), store.rows
    learnt = selection.sample("train")
    assert (len(learnt), rows.wrong[learnt].sum()) == (70, 35)
    assert np.bincount(rows.model_digit[learnt][~rows.wrong[learnt]]).max() <= 5

    tiny.cover(fit(tiny.model(), store, fitting)).save(tmp_path / "probes")
    explorer = Explorer(tiny.folder(), tmp_path / "probes", "cpu")
    first, *later = explorer.ask("9 + 7").steps[0].digits
    assert first.error_probability is not None
    assert all(digit.error_probability is None for digit in later)
    with pytest.raises(InputError, match="only a result's first digit"):
        explorer.stream("9 + 7", "replace")


def test_a_set_trained_as_in_paper_b_corrects_up_to_where_the_model_ends(tmp_path):
    collection = tiny.SMALL_SUMS.model_copy(update={"sampling": "until-error"})
    store = collect(tiny.model(), collection, tmp_path / "store")
    tiny.cover(fit(tiny.model(), store, tiny.BRIEFLY)).save(tmp_path / "probes")
    explorer = Explorer(tiny.folder(), tmp_path / "probes", "cpu")
    for method in ("dual-stream", "replace", "steer"):
        (step,) = explorer.ask("9 + 7", method).steps
        assert step.covered and step.end.proposed == "end"
    with pytest.raises(InputError, match="fused needs a fused probe"):
        explorer.stream("9 + 7", "fused")


def test_scores_are_held_out_and_stand_beside_baselines():
    manifest, store = library.read_manifest(tiny.probes()), tiny.store()
    rows, selection = store.rows, Selection(store, tiny.BRIEFLY)
    splits = [set(rows.problem[selection.sample(s)]) for s in ("train", "validation", "test")]
    assert sum(map(len, splits)) == len(set.union(*splits)) == 100
    (scores,) = manifest.scores
    explorer = Explorer(tiny.folder(), device="cpu")
    tested = {tuple(pair) for pair in rows.operands[rows.in_split("test"), :2].tolist()}
    right = sum(explorer.ask(f"{a} + {b}", layers=False).steps[0].correct for a, b in tested)
    assert scores.results["none"].n == len(tested)
    assert scores.results["none"].value == pytest.approx(right / len(tested), abs=1e-4)
    assert set(scores.results) == {"none", "fused"}
    assert set(scores.detectors) == {"fused", "model's confidence"}
    assert all(curve.n == len(selection.sample("test")) for curve in manifest.curves)


def test_a_kind_of_step_on_which_correction_does_harm_is_not_covered():
    true = tiny.store().rows.true_digit
    said = np.where(tiny.store().rows.problem % 4, true, (true + 1) % 11)
    selection = Selection(_store_where_the_model_says(said), ONE_PROBE)

    def covered(read):
        agreement = dict.fromkeys(range(len(true)), np.ones((11, 11)))
        verdicts = Verdicts.of(selection, Readings(np.eye(11)[read] + 1e-6, agreement))
        return [str(kind) for kind in coverage(selection, verdicts, Thresholds())[0]]

    assert covered(true) == ["add:2x1"]
    assert not covered((true + 1) % 11)


def test_every_kind_detector_and_stream_with_transfer_between_prompts(tmp_path):
    parts = tuple(Part(task="add:2x1", prompt=p, count=100) for p in ("paper-b", "paper-a-0"))
    collection = Collection(parts=parts, streams=STREAMS[:2], layers=(2, 3))
    fitting, grown = Fitting(targets=("true_digit",), hidden=4, rows=100, epochs=1), []
    manifest = train(tiny.model(), collection, fitting, tmp_path, on_curves=grown.append)
    assert grown[-1][0].layers == (2, 3)
    assert {curve.stream for curve in manifest.curves} == set(STREAMS[:2])
    assert {(t.trained_on, t.tested_on) for t in manifest.transfer} == {
        (a.prompt, b.prompt) for a in parts for b in parts
    }
    explorer = Explorer(tiny.folder(), tmp_path, "cpu")
    tiny.cover(explorer.probes)
    for kind, detector in zip(KINDS * 2, DETECTORS, strict=False):
        answer = explorer.ask("9 + 7", kind=kind, detector=detector)
        assert (answer.kind, answer.detector) == (kind, detector)
        assert 0 <= answer.steps[0].error_probability <= 1
        layers = answer.steps[0].digits[0].layers
        assert [layer.true_digit is not None for layer in layers] == [False, False, True, True]


def test_the_same_seed_gives_the_same_weights(tmp_path):
    manifest = train(tiny.model(), tiny.store(), tiny.BRIEFLY, tmp_path)
    assert manifest.weights == library.read_manifest(tiny.probes()).weights


def test_a_finished_set_is_neither_overwritten_unasked_nor_left_half_written(tmp_path):
    def cancel(progress):
        if progress.done:
            raise Cancelled

    out = shutil.copytree(tiny.probes(), tmp_path / "out")
    before = _files(out)
    with pytest.raises(InputError, match="already holds a probe set"):
        train(tiny.model(), tiny.store(), ONE_PROBE, out)
    with pytest.raises(Cancelled):
        train(tiny.model(), tiny.store(), ONE_PROBE, out, overwrite=True, report=cancel)
    assert _files(out) == before
    manifest = train(tiny.model(), tiny.store(), ONE_PROBE, out, overwrite=True)
    assert set(_files(out)) == {"manifest.json", "README.md", manifest.weights}


def test_a_store_of_another_model_is_refused():
    with pytest.raises(InputError, match=r"was made for .*tiny-llama"):
        fit(tiny.model("qwen3"), tiny.store(), ONE_PROBE)


def test_the_library_finds_renames_and_deletes_sets():
    shutil.copytree(tiny.probes(), library.folder_for("mine"))
    assert Explorer(tiny.folder(), device="cpu").probes_folder == folders.probe_library() / "mine"
    library.rename("mine", "best")
    assert [entry.name for entry in library.entries() if not entry.is_sample] == ["best"]
    assert Explorer(tiny.folder(), "best", "cpu").ask("1 + 2").steps[0].covered
    for name in ("sample", "..", "../best", "", "absent"):
        with pytest.raises(InputError):
            library.delete(name)
    library.delete("best")
    assert Explorer(tiny.folder(), device="cpu").probes is None
