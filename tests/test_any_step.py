"""Reading and repairing products, quotients, decimals, negative results and separators."""

from functools import partial

import pytest

from arithtui.answering.reading import ResultReader
from arithtui.probes.library import read_manifest
from arithtui.probes.manifest import Manifest
from arithtui.probes.step_kind import StepKind, Thresholds
from tests import tiny
from tests.scripted import scripted


@pytest.fixture
def script(monkeypatch):
    return partial(scripted, monkeypatch, everyday=True)


def _ask(explorer, correct="fused", style="free"):
    return explorer.ask("Tom has 3 boxes.", correct, style=style)


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("47 * 6 = 242", "47 * 6 = 282"),
        ("156 / 4 = 34", "156 / 4 = 39"),
        ("2.5 + 1.75 = 3.25", "2.5 + 1.75 = 4.25"),
        ("0.25 * 6 = 15", "0.25 * 6 = 1.5"),
        ("3 * 5 = 1.5", "3 * 5 = 15"),
        ("5 - 8 = 3", "5 - 8 = -3"),
        ("8 - 5 = -3", "8 - 5 = 3"),
        ("1,200 + 300 = 1,400", "1,200 + 300 = 1500"),
    ],
)
def test_a_wrong_step_is_flagged_and_repaired(script, wrong, right):
    answer = _ask(script(f"So {wrong} in all.", f"So {right} in all."))
    (step,) = answer.steps
    assert answer.text == f"So {right} in all."
    assert step.covered and step.flagged and step.correct
    assert "".join(each.emitted for each in step.positions) == f"{step.written}end"
    assert answer.text[slice(*step.span)] == step.written


@pytest.mark.parametrize(
    "right",
    [
        "7.5 - 2.5 = 5.00",
        "1.25 * 2 = 2.50",
        "900 + 300 = 1,200",
        "2 / 3 = 0.67",
        "10 / 3 = 3.3",
        "10 / 3 = 3.33333",
        "5 - 8 = -3",
        "6 * 7 = 42",
    ],
)
def test_a_right_step_is_left_as_it_was_written(script, right):
    answer = _ask(script(f"So {right}. Done"))
    (step,) = answer.steps
    assert answer.text == f"So {right}. Done"
    assert step.covered and step.correct and step.error_probability < 0.1
    assert not step.original and not any(each.doubted for each in step.positions)


def test_each_operation_shows_only_the_readouts_that_it_has(script):
    product, quotient = _ask(script("6 * 7 = 42 and 42 / 3 = 14 ok"), "none").steps
    assert product.digits[0].raw_sum is not None and product.digits[0].layers[1].raw_sum is not None
    assert quotient.digits[0].raw_sum is None and quotient.digits[0].layers[1].raw_sum is None


def test_fused_changes_no_step_below_the_sets_threshold(script):
    explorer = script("47 * 6 = 242 ok")
    explorer.probes.manifest = explorer.probes.manifest.model_copy(
        update={"thresholds": Thresholds(0.9999)}
    )
    (step,) = _ask(explorer).steps
    assert step.error_probability > 0.99 and step.flagged and step.written == "242"


@pytest.mark.parametrize(("doubt", "stands"), [(0.1, "282"), (0.9, "242")])
def test_a_result_gives_way_only_to_a_much_likelier_one(script, monkeypatch, doubt, stands):
    explorer = script("47 * 6 = 242 ok")
    explorer.probes.manifest = explorer.probes.manifest.model_copy(
        update={"thresholds": Thresholds(0.9)}
    )

    def verdict(_, spelling):
        return 0.95 if spelling.number == "242" else doubt, True

    monkeypatch.setattr(ResultReader, "verdict", verdict)
    assert _ask(explorer).steps[0].written == stands


@pytest.mark.parametrize(("written", "correct"), [("132", None), ("232", False)])
def test_a_result_that_the_token_limit_cuts_is_false_only_if_a_digit_is(script, written, correct):
    explorer = script(f"So 126 + 6 = {written} cards")
    limit = len(_ask(explorer, "none").tokens) - len(explorer.model.encode_more("2 cards")) - 1
    answer = explorer.ask("How many are 126 cards and 6 more?", style="free", max_tokens=limit)
    assert answer.text.endswith(f"= {written[:2]}") and answer.steps[0].correct is correct


def test_a_step_whose_units_change_is_never_corrected(script):
    (step,) = _ask(script("8 x 25 cents = $2.00 ok")).steps
    assert not step.covered and step.written == "2.00" and step.task is None


def test_a_broad_kind_covers_smaller_steps_but_not_those_that_it_harmed():
    def kind(operator, *lengths):
        return StepKind.of("free", operator, lengths)

    broad = kind("add", 4, 4, 4, 4).model_copy(update={"broad": True})
    manifest = Manifest.model_construct(
        coverage=(broad, kind("mul", 3, 1)), harmed=(kind("add", 1, 1, 1),)
    )
    assert manifest.covers(kind("add", 2, 1, 3)) and manifest.covers(kind("add", 2, 1, 3), False)
    assert manifest.covers(kind("mul", 1, 3)) and not manifest.covers(kind("mul", 1, 3), False)
    for other in (
        ("add", 1, 1, 1),
        ("add", 2, 2),
        ("add", 5, 1, 1),
        ("add", *[2] * 5),
        ("mul", 3, 2),
    ):
        assert not manifest.covers(kind(*other))


def test_long_steps_as_one_kind_are_judged_but_not_rewritten():
    long = StepKind.of("paper-b", "long", (3,) * 5).model_copy(update={"broad": True})
    sums = long.model_copy(update={"operator": "add"})
    manifest = read_manifest(tiny.probes()).model_copy(update={"coverage": (long, sums)})
    kinds = [
        StepKind.of("paper-b", "add", (2, 2, 3)),
        StepKind.of("paper-b", "sub", (2, 2, 3), decimals=True),
        StepKind.of("paper-b", "mul", (2, 1, 1)),
        StepKind.of("paper-b", "sub", (2, 2)),
        StepKind.of("paper-b", "sub", (4, 2, 2)),
        StepKind.of("worked", "sub", (2, 2, 2)),
    ]
    assert [manifest.covers(kind) for kind in kinds] == [True] * 3 + [False] * 3
    assert [manifest.may_rewrite(kind) for kind in kinds[:3]] == [True, False, False]
