"""The twin, the selective reader, and the threshold that validation chooses."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from arithtui import Explorer
from arithtui.arithmetic.operations.operation import operation_of, twin_of
from arithtui.base.progress import silent
from arithtui.model.identity import Identity
from arithtui.probes.stacking import stack
from arithtui.probes.step_kind import StepKind, Thresholds
from arithtui.training.collecting import collect
from arithtui.training.covering import coverage
from arithtui.training.fit import fit
from arithtui.training.presets import capped, preset
from arithtui.training.recipe import Collection, Part, bytes_needed
from arithtui.training.selection import Selection
from arithtui.training.selective import fit_selective
from arithtui.training.selectivity import Twins
from arithtui.training.store import Store
from arithtui.training.twin import twin_rows
from arithtui.training.verdicts import Verdicts, best_thresholds
from tests import tiny


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    parts = (
        Part(task="add:2x2", prompt="paper-b", count=400),
        Part(task="div:2x1", prompt="paper-b", count=220),
        Part(task="everyday", prompt="paper-b", count=600),
    )
    return collect(tiny.model(), Collection(parts=parts), tmp_path_factory.mktemp("store"))


def _planted(store, labels):
    """The store, with states that hold only these labels of each row."""
    planted = Store(store.folder)
    known = torch.cat([torch.eye(11)[np.clip(each, 0, 10)] for each in labels], 1)
    held = torch.nn.functional.pad(known, (0, store.manifest.model.width - known.shape[1]))
    held = held + 0.05 * torch.randn(held.shape, generator=torch.Generator().manual_seed(0))
    planted.states = lambda layers, index, *_, **__: held[index].expand(len(layers), -1, -1)
    return planted


def test_the_twin_has_the_same_rows_with_the_columns_of_another_sum(store):
    rows = store.rows
    twin, has_twin = twin_rows(rows, rows.part == 0)
    assert (has_twin == (rows.plain & (rows.part == 0))).all()
    assert (twin.is_digit == rows.is_digit).all() and (twin.true_digit != rows.true_digit).any()
    for row in np.flatnonzero(has_twin & rows.is_digit):
        a, b = rows.operands[row, :2]
        place = len(str(a + b)) - 1 - int(rows.position[row])
        assert twin.true_digit[row] == twin_of(operation_of(f"{a}+{b}")).value // 10**place % 10


def test_a_reader_of_the_models_own_result_is_selective(store):
    rows = store.rows
    twins = Twins(Selection(_planted(store, [rows.true_digit]), tiny.BRIEFLY))
    best = fit_selective(*twins.of_main(), torch.device("cpu"), silent)
    assert best.asked["test"].mean() > 0.9 and best.twin["test"].mean() < 0.2


def test_stacking_undoes_a_shift_of_the_digits_but_learns_no_other_relabelling():
    digits = torch.arange(500) % 10

    def share_read(scored):
        scores = torch.cat([torch.eye(10)[scored]] * 2 + [torch.zeros(500, 1)], 1)
        weight, bias = stack(scores[:, None], digits, digits)
        return ((scores @ weight + bias)[:, :10].argmax(1) == digits).float().mean()

    assert share_read((digits + 3) % 10) == 1
    assert share_read(torch.tensor([0, 7, 4, 9, 2, 1, 3, 5, 6, 8])[digits]) < 0.8


def test_no_reader_is_selective_where_the_states_give_the_twin_too(store):
    rows = store.rows
    both = _planted(store, [rows.true_digit, twin_rows(rows)[0].true_digit])
    twins = Twins(Selection(both, tiny.BRIEFLY))
    assert fit_selective(*twins.of_main(), torch.device("cpu"), silent) is None


def test_a_set_has_a_twin_beside_each_reader_and_each_layers_probe(store, tmp_path):
    fitting = tiny.BRIEFLY.model_copy(update={"targets": ("true_digit", "raw_sum", "remainder")})
    fit(tiny.model(), store, fitting).save(tmp_path)
    explorer = Explorer(tiny.folder(), tmp_path, "cpu")
    manifest = explorer.probes.manifest
    assert {(row.reader, row.task) for row in manifest.selectivity} == {
        ("fused", "add:2x2"),
        ("fused", "div:2x1"),
        ("selective", "add:2x2"),
        ("paper-b", "add:2x2"),
    }
    assert all(curve.twin for curve in manifest.curves if curve.target == "raw_sum")
    answer = explorer.ask("84 / 4")
    assert answer.kind == manifest.default_kind
    assert answer.steps[0].digits[0].layers[1].remainder is not None
    coverage = tuple(Selection(store, fitting).kinds[0])
    explorer.probes.manifest = manifest.model_copy(update={"coverage": coverage, "harmed": ()})
    assert explorer.ask("17 + 25", "selective").steps[0].covered
    assert explorer.evaluate("add:2x2", 3, "early-layers").methods["early-layers"]["answers"].n == 3
    assert "knows only sums, 2 digits" in explorer.ask("84 / 4", "selective").steps[0].note


def _verdicts(right_results):
    """Two right results would be spoilt up to 0.65, and 100 wrong ones fixed."""
    chance = np.array([0.65] * 2 + [0.0] * (right_results - 2) + [0.62] * 10 + [0.97] * 90)
    rows = np.arange(len(chance))
    return Verdicts(rows, rows < right_results, rows >= 2, chance, 1 - chance)


def test_the_threshold_rises_until_right_everyday_results_survive():
    verdicts, every, spoilt = _verdicts(400), np.ones(500, bool), np.arange(500) < 2
    assert verdicts.best_threshold(every, guarded=every) == 0.7
    assert verdicts.best_threshold(every, guarded=~spoilt) == 0.5
    assert verdicts.best_threshold(~spoilt, guarded=every) == 0.5


def test_few_right_results_make_the_threshold_stricter():
    verdicts, every = _verdicts(100), np.ones(200, bool)
    assert verdicts.best_threshold(every, every) == 0.8
    surer = replace(verdicts, error_probability=verdicts.error_probability**0.25)
    assert surer.best_threshold(every, every) == 0.95  # 0.9 would have done


def test_no_gain_makes_up_for_spoiling_more_than_one_in_a_hundred():
    rows = np.arange(1_400)
    chance, every = np.select([rows < 5, rows < 400], [0.995, 0], 0.97), rows >= 0
    verdicts = Verdicts(rows, rows < 400, rows >= 5, chance, 1 - chance)
    assert verdicts.best_threshold(every, guarded=every) == 0.999
    assert verdicts.best_threshold(every, guarded=rows > 1) == 0.5
    assert verdicts.best_threshold((rows < 100) | (rows >= 400), guarded=rows >= 5) == 0.999


def test_each_threshold_is_chosen_on_its_own_steps(store):
    selection = Selection(store, tiny.BRIEFLY)
    firsts = Verdicts.of(selection, None).first_row
    yes, is_product = np.ones(len(firsts), bool), store.rows.operator[firsts] == 3
    found = best_thresholds(
        selection, Verdicts(firsts, yes, ~is_product, 0.93 * is_product, 0.0 * yes)
    )
    assert (found.sums, found.others) == (0.8, 0.98)


def test_a_right_result_survives_where_the_reader_doubts_its_own_too():
    verdicts = _verdicts(400)
    assert not verdicts.corrected(0.6)[:2].any()
    doubting = replace(verdicts, readers_error_probability=np.full(500, 0.7))
    assert doubting.corrected(0.6)[:2].all() and doubting.corrected(0.6)[-90:].all()


def test_a_step_takes_the_highest_threshold_that_applies():
    thresholds = Thresholds(sums=0.7, words=0.6, decimals=0.99)
    kinds = [StepKind.of(p, "add", (2, 2), d) for p in ("paper-b", "free") for d in (False, True)]
    assert [thresholds.of(kind) for kind in kinds] == [0.7, 0.99, 0.7, 0.99]
    product = StepKind.of("paper-b", "mul", (2, 1))
    assert (thresholds.of(product), thresholds._replace(others=0.6).of(product)) == (0.7, 0.6)


def test_a_kind_is_left_out_if_its_right_everyday_results_do_not_survive(store):
    selection = Selection(store, tiny.BRIEFLY)
    firsts = Verdicts.of(selection, None).first_row
    yes, is_product = np.ones(len(firsts), bool), store.rows.operator[firsts] == 3
    covered, harmed = coverage(
        selection, Verdicts(firsts, yes, ~is_product, 1.0 * is_product, 0.0 * yes), Thresholds()
    )
    assert {kind.operator for kind in harmed} == {"mul"}
    assert {kind.operator for kind in covered if kind.broad} & {"add", "sub"}
    assert "mul" not in {kind.operator for kind in covered}


@pytest.mark.parametrize(("layers", "width"), [(37, 2_560), (65, 5_120)])
@pytest.mark.parametrize("size", ["add:2x2", "add:2x8", "add:5x12"])
def test_a_preset_is_cut_down_to_fit_a_large_models_states_on_disk(size, layers, width):
    collection = preset("standard", lambda task, *_: task == size, solutions="file").collection
    large = Identity(name="large", fingerprint="", layers=layers, width=width)
    assert 30e9 < bytes_needed(capped(collection, large), large) <= 36e9
    assert capped(collection, tiny.model().identity) == collection
