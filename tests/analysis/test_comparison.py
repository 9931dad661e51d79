"""Several stores drawn together."""

import pytest

from arithtui.analysis.catalogue import ANALYSES, Request
from arithtui.analysis.run import analyze
from arithtui.base.errors import InputError
from arithtui.cli import main
from arithtui.training.recipe import Part
from tests.analysis import planted
from tests.analysis.planted import run, series_of, write_store

DEEPER = planted.IDENTITY.model_copy(update={"name": "deeper", "fingerprint": "1", "layers": 13})


@pytest.fixture(scope="module")
def deeper(tmp_path_factory):
    return write_store(tmp_path_factory.mktemp("deeper"), 500, model=DEEPER)


@pytest.fixture(scope="module")
def shorter(tmp_path_factory):
    parts = [Part(task="add:2x3", prompt="paper-b", count=600)]
    return write_store(tmp_path_factory.mktemp("shorter"), sigma=0.3, parts=parts)


def test_models_of_different_depths_are_drawn_by_their_share_of_depth(store, deeper):
    result = run("blocks", [store, deeper])
    assert result.views[0].plot.x_label.startswith("depth")
    for model, last in (("planted", 6), ("deeper", 12)):
        curve = series_of(result, f"{model}: attention")
        assert curve.x[-1] == 1
        assert curve.x[curve.y.index(100)] == planted.CARRY_BLOCK / last
    assert {row[0] for row in result.views[0].table.rows} == {"planted", "deeper"}


def test_tasks_share_their_categories_and_keep_their_own_figures(store, shorter):
    together, alone = run("errors", [shorter, store]), run("errors", shorter)
    assert [name for _, name in together.views[0].plot.x_ticks] == list("0123")
    own = series_of(together, "add:2x3")
    assert (own.y, own.low) == (series_of(alone, "").y, series_of(alone, "").low)
    assert own.colour != series_of(together, "add:2x4").colour
    assert together.findings[0] == f"add:2x3: {alone.findings[0]}"


@pytest.mark.parametrize("name", ["lens", "bathtub", "steering", "dimension", "tolerance"])
def test_every_view_of_a_comparison_has_both_stores(name, store, shorter):
    assert ANALYSES[name].compares
    for view in run(name, [store, shorter]).views:
        assert {series.label[:7] for series in view.plot.series} == {"add:2x4", "add:2x3"}


def test_the_command_compares_a_repeated_option(store, deeper, capsys):
    assert main(["analyze", "bathtub", f"--activations={store}", f"--activations={deeper}"]) == 0
    printed = capsys.readouterr().out
    assert "planted: measured" in printed
    assert "deeper: measured" in printed


def test_the_command_prints_a_table_for_each_store(store, deeper, capsys):
    assert main(["analyze", "layers", f"--activations={store}", f"--activations={deeper}"]) == 0
    lines = capsys.readouterr().out.splitlines()
    titles = [line.partition(":")[0] for line in lines if ": Right of" in line]
    assert titles == ["planted", "deeper"]
    assert sum(line.startswith("layer  ") for line in lines) == 2


def test_what_cannot_be_compared_is_refused_with_the_reason(store, deeper, tmp_path):
    with pytest.raises(InputError, match="only stores of one model"):
        run("lens", [store, deeper])
    with pytest.raises(InputError, match="named twice"):
        analyze(Request("errors", [store, store]))
    with pytest.raises(InputError, match=f"{tmp_path}: Too few"):
        run("bathtub", [store, write_store(tmp_path, 4)])
