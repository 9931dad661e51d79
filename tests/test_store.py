"""Collecting into an activation store: what it holds, and how a run is resumed."""

import errno
import multiprocessing
import os
import shutil
import signal
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file

from arithtui import ArithtuiError, InputError
from arithtui.arithmetic.operations.columns import Sum, column_at, columns
from arithtui.arithmetic.problems.splits import split_of_terms
from arithtui.base.errors import Cancelled
from arithtui.base.symbols import END, MINUS
from arithtui.training.collecting import collect, locked
from arithtui.training.recipe import STREAMS, Collection, Part
from arithtui.training.rows import SPLITS
from arithtui.training.store import Store, in_16_bits, shard_path, write_shard
from tests import tiny
from tests.scripted import scripted

THREE_SHARDS = Collection(
    parts=(
        Part(task="add:2x1", prompt="paper-b", count=40),
        Part(task="sub:2x1-3", prompt="paper-b", count=40),
        Part(task="add:3x2", prompt="paper-b", count=40),
    ),
    streams=STREAMS,
)


@pytest.fixture(scope="module", autouse=True)
def _one_thread():
    """Rounding depends on the number of threads, and a forked child can have only one."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return collect(tiny.model(), THREE_SHARDS, tmp_path_factory.mktemp("whole"))


def _shards(folder):
    return {
        path.name: {name: array.tobytes() for name, array in load_file(path).items()}
        for path in folder.glob("shard-*")
    }


def _sampled(sampling, folder, **more):
    collection = tiny.SMALL_SUMS.model_copy(update={"sampling": sampling, **more})
    return collect(tiny.model(), collection, folder)


def test_labels_are_the_column_arithmetic_of_each_row(whole):
    rows = whole.rows
    assert len(set(zip(rows.part, rows.problem, strict=True))) == 120
    for n in range(len(rows)):
        first, *rest = (int(operand) for operand in rows.operands[n] if operand >= 0)
        total = Sum.of([first, *rest], "+-"[rows.operator[n]] * len(rest))
        assert SPLITS[rows.split[n]] == split_of_terms(total.terms)
        if not rows.right_prefix[n]:
            read = rows.raw_sum[n], rows.carry[n], rows.true_digit[n]
            due = [column_at(total, place) for place in range(4)]
            assert read in [(0, 0, END), *((c.raw_sum, c.carry, c.digit) for c in due)]
            continue
        if rows.position[n] == len(str(total.value)):
            assert rows.true_digit[n] == END
            continue
        column = columns(total)[rows.position[n]]
        assert str(rows.true_digit[n]) == str(total.value)[rows.position[n]]
        assert (rows.raw_sum[n], rows.carry[n]) == (column.raw_sum, column.carry)
        assert rows.carry_potential[n] == column.carry_potential


def test_live_sampling_also_follows_slips_and_the_models_wrong_digits(whole):
    rows = whole.rows
    (later,) = rows.back.nonzero()
    before = later - rows.back[later]
    assert (rows.position[later] == rows.position[before] + 1).all()
    assert (rows.result[later] == rows.result[before]).all()
    branching = ~rows.right_prefix[later] & rows.right_prefix[before]
    assert set(rows.wrong[before[branching]]) == {True, False}
    assert (~rows.right_prefix & ~rows.is_digit).any()  # only the model's are followed to the end
    assert rows.reprompted.any() and rows.has_slips


def test_paper_bs_sampling_stops_at_the_first_error(tmp_path):
    rows = _sampled("until-error", tmp_path).rows
    assert rows.is_digit.all() and rows.right_prefix.all() and not rows.reprompted.any()
    assert rows.wrong.any() and rows.position.any()
    assert not rows.wrong[np.flatnonzero(rows.back) - 1].any()


def test_paper_as_sampling_keeps_first_digits_of_sums_that_stay_short(tmp_path):
    parts = (Part(task="add:2x2", prompt="paper-a-0", count=46),)
    rows = _sampled("balanced", tmp_path, parts=parts).rows
    assert np.bincount(rows.split).tolist() == [28, 6, 12]
    assert not rows.position.any()
    assert (rows.operands[:, :2].sum(1) // 10 == rows.true_digit).all()


def test_word_problems_give_rows_for_the_steps_that_can_be_read(tmp_path, monkeypatch):
    explorer = scripted(monkeypatch, "<<12*12=144>>\n<<348+275=523>>\n<<5-9=-4>>\nAnswer: 4")
    monkeypatch.setattr("arithtui.training.contexts.split_of_expression", lambda _: "train")
    collection = Collection(
        parts=(Part(task="words", prompt="structured", count=2),), sampling="until-error"
    )
    rows = collect(explorer.model, collection, tmp_path).rows
    assert rows.operands[:, :2].tolist() == ([[12, 12]] * 3 + [[348, 275]] + [[5, 9]] * 2) * 2
    assert rows.model_symbol.tolist() == [1, 4, 4, 5, MINUS, 4] * 2
    assert rows.true_symbol.tolist() == [1, 4, 4, 6, MINUS, 4] * 2


def test_stored_attention_and_mlp_add_up_to_the_residuals_change(whole):
    index = np.random.default_rng(0).permutation(len(whole.rows))
    residual, attention, mlp = (whole.states(whole.layers, index, stream) for stream in STREAMS)
    tolerance = 2e-3 * float(residual.abs().max())
    torch.testing.assert_close((attention + mlp)[1:], residual.diff(dim=0), atol=tolerance, rtol=0)
    assert residual[:, index.argsort()].equal(whole.states(whole.layers, np.sort(index)))


def test_only_the_chosen_layers_are_stored(tmp_path):
    store, index = _sampled("live", tmp_path, layers=(1, 3)), np.arange(9)
    assert store.states([3], index).equal(tiny.store().states([3], index))
    with pytest.raises(InputError, match=r"lacks the residual states of layers \[2\]"):
        store.states([2], index)


def test_an_activation_past_float16s_range_survives(tmp_path):
    store = Store(shutil.copytree(tiny.store().folder, tmp_path / "store"))
    states = torch.rand(len(store.rows), 4, 32) + 1
    states[:, :, 0] = 1e5
    write_shard(shard_path(store.folder, 0), store.rows, [in_16_bits(states[:, None])])
    read = store.states(store.layers, np.arange(len(store.rows)))
    torch.testing.assert_close(read, states.transpose(0, 1), rtol=1e-3, atol=0)


def test_a_cancelled_run_resumes_to_the_same_data(whole, tmp_path):
    def cancel(progress):
        if progress.done > 60:
            raise Cancelled

    with pytest.raises(Cancelled):
        collect(tiny.model(), THREE_SHARDS, tmp_path, cancel)
    with pytest.raises(InputError, match="unfinished: 2 of 3 shards"):
        Store(tmp_path)
    reports = []
    collect(tiny.model(), THREE_SHARDS, tmp_path, reports.append)
    counts = [report.done for report in reports if report.stage == "Collecting"]
    assert (counts[0], counts[-1]) == (40, 120)
    assert _shards(tmp_path) == _shards(whole.folder)


@pytest.mark.skipif(os.name != "posix", reason="needs fork and SIGKILL")
def test_a_run_that_is_killed_while_it_writes_resumes_to_the_same_data(whole, tmp_path):
    def run():
        def die_in_the_second_shard(_):
            if shard_path(tmp_path, 0).exists():
                os.kill(os.getpid(), signal.SIGKILL)

        os.fsync = die_in_the_second_shard
        collect(tiny.model(), THREE_SHARDS, tmp_path)

    child = multiprocessing.get_context("fork").Process(target=run)
    child.start()
    child.join()
    assert child.exitcode == -signal.SIGKILL
    assert list(_shards(tmp_path)) == [shard_path(tmp_path, 0).name]
    collect(tiny.model(), THREE_SHARDS, tmp_path)
    assert _shards(tmp_path) == _shards(whole.folder)
    assert not list(tmp_path.glob("*.partial"))


def test_a_second_run_on_a_folder_is_turned_away(tmp_path):
    with locked(tmp_path):
        for _ in range(2):
            with pytest.raises(ArithtuiError, match="Another run is using"):
                collect(tiny.model(), THREE_SHARDS, tmp_path)


def test_a_folder_of_another_model_or_recipe_is_left_alone(whole, tmp_path):
    before = _shards(whole.folder)
    with pytest.raises(InputError, match=r"made for .*tiny-llama.* is .*tiny-qwen3"):
        collect(tiny.model("qwen3"), THREE_SHARDS, whole.folder)
    with pytest.raises(InputError, match=r"another recipe \(other seed\)"):
        collect(tiny.model(), THREE_SHARDS.model_copy(update={"seed": 1}), whole.folder)
    assert _shards(whole.folder) == before
    (tmp_path / "notes.txt").touch()
    with pytest.raises(InputError, match="holds other files"):
        collect(tiny.model(), THREE_SHARDS, tmp_path)


def test_a_disk_that_is_too_small_is_found_before_collecting(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    with pytest.raises(ArithtuiError, match=r"disk is too full.*Free some space"):
        collect(tiny.model(), THREE_SHARDS, tmp_path)


def test_a_disk_that_fills_up_loses_only_the_shard_in_hand(tmp_path, monkeypatch):
    def full(_):
        if shard_path(tmp_path, 0).exists():
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(ArithtuiError, match=r"disk is full.*shard-00001"):
        collect(tiny.model(), THREE_SHARDS, tmp_path)
    left = {path.name for path in tmp_path.iterdir()} - {".lock"}
    assert left == {"store.json", "shard-00000.safetensors"}
