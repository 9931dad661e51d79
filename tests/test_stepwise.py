"""Stepwise, on a model that follows a script and is wrong wherever a test wants it to be."""

from fractions import Fraction
from functools import reduce
from operator import add, mul, sub, truediv
from random import Random

import pytest

from arithtui.answering.corrector import Corrector, Proposal
from arithtui.answering.coverage import Coverage
from arithtui.answering.events import StepRead, apply
from arithtui.answering.splitting import SplitError, is_long, places, product, split
from arithtui.arithmetic.operations.expressions import evaluate
from arithtui.base.options import MESSAGES
from arithtui.probes.readout import Readout
from arithtui.probes.step_kind import StepKind, Thresholds
from tests.scripted import scripted

WORDS = "Ann has 12, 34 and 56 pens. How many has she?"


@pytest.fixture
def script(monkeypatch):
    """A scripted model, whose detector flags every long step or, with `flags` off, none."""

    def make(*replies, flags=True, **options):
        read = Corrector.read

        def judged(self, written):
            step = read(self, written)
            verdict = {"covered": True, "flagged": flags, "error_probability": float(flags)}
            return step.model_copy(update=verdict) if is_long(step.expression) else step

        monkeypatch.setattr(Corrector, "read", judged)
        monkeypatch.setattr(Corrector, "adopt", _only_short(Corrector.adopt))
        return scripted(monkeypatch, *replies, **options)

    return make


def _only_short(repair):
    def repair_short(self, written, step, rule):
        return step if is_long(step.expression) else (yield from repair(self, written, step, rule))

    return repair_short


def _ask(explorer, question, **options):
    started, *events, finished = explorer.stream(question, "stepwise", **options)
    folded, answer = reduce(apply, events, started.answer), finished.answer
    assert (folded.text, folded.steps) == (answer.text, answer.steps)
    assert explorer.model.decode(answer.tokens) == answer.text
    assert all(answer.text[slice(*step.span)] == step.written for step in answer.steps)
    return answer


def _parts(step):
    return [f"{part.expression}={part.written}" for part in step.parts]


@pytest.mark.parametrize("family", ["llama", "llama3", "gpt2"])
def test_a_long_sum_is_worked_out_two_operands_at_a_time(script, family):
    explorer = script("12 + 34 + 56 = 92.", "12 + 34 = 46", "46 + 56 = 102", family=family)
    answer = _ask(explorer, "12+34+56")
    (step,) = answer.steps
    assert (answer.text.strip(), answer.answer, step.correct) == ("102.", "102", True)
    assert _parts(step) == ["12+34=46", "46+56=102"]
    assert step.original.written == "92" and step.flagged and step.unfinished is None
    assert "".join(digit.emitted for digit in step.digits) == "102"
    assert all(part.correct and part.digits[0].layers for part in step.parts)


@pytest.mark.parametrize(
    ("question", "replies"),
    [
        ("12 + 34 + 56", ["12 + 34 = 7", "7 + 56 = 9000"]),
        ("2 + 3 * 4", ["3 * 4 = 1", "2 + 1 = 9000"]),
        ("(2 + 3) * 4", ["2 + 3 = 0.5", "0.5 * 4 = 9000"]),
        ("8 - (1 - 5)", ["1 - 5 = -2", "8 - (-2) = 9000"]),
        ("47 * 23", ["47 * 20 = 5", "47 * 3 = 6", "5 + 6 = 9000"]),
        ("23 * 1.25", ["1.25 * 20 = 5", "1.25 * 3 = 6", "5 + 6 = 9000"]),
        ("84 / 4 / 3", ["84 / 4 = 11", "11 / 3 = 9000"]),
    ],
)
def test_every_number_comes_from_the_model(script, question, replies):
    (step,) = _ask(script(f"{question} = 1", *replies), question).steps
    assert [part.written for part in step.parts] == [reply.split()[-1] for reply in replies]
    assert (step.written, step.correct) == ("9000", False)


def test_each_part_is_repaired_by_the_probes(script):
    explorer = script(
        "348 + 275 + 100 = 1", "348 + 275 = 523", "600 + 100 = 700", beliefs={"348+275": 600}
    )
    (step,) = _ask(explorer, "348+275+100").steps
    assert _parts(step) == ["348+275=600", "600+100=700"]
    assert step.parts[0].original.written == "523"


def test_a_simple_step_gets_what_fused_gives(script):
    explorer = script("348 + 275 = 523")
    assert _ask(explorer, "348+275").steps == explorer.ask("348+275", "fused").steps


def _unsure(monkeypatch, explorer, doubt, part_doubt):
    """The probes doubt the first step that much, and know no better. Their threshold is 0.9."""
    manifest = explorer.probes.manifest
    explorer.probes.manifest = manifest.model_copy(update={"thresholds": Thresholds(0.9)})
    read, first = Corrector.read, []

    def judged(self, written):
        first.append(self)
        chance = doubt if self is first[0] else part_doubt
        verdict = {"covered": True, "flagged": chance > 0.5, "error_probability": chance}
        return read(self, written).model_copy(update=verdict)

    def no_better(self, written, step, rule):
        yield from ()
        return Proposal(None, step.error_probability)

    monkeypatch.setattr(Corrector, "read", judged)
    monkeypatch.setattr(Corrector, "propose", no_better)


@pytest.mark.parametrize(
    ("doubt", "part_doubt", "stands"),
    [
        (0.7, 0.01, "999"),
        (0.7, 0.4, "523"),
        (0.95, 0.6, "999"),
        (0.95, 0.99, "523"),
        (0.4, 0, "523"),
    ],
)
def test_a_step_that_fused_is_unsure_of_is_asked_alone(monkeypatch, doubt, part_doubt, stands):
    explorer = scripted(monkeypatch, "<<348+275=523>>", "348 + 275 = 999")
    _unsure(monkeypatch, explorer, doubt, part_doubt)
    (step,) = _ask(explorer, WORDS, style="structured").steps
    assert (step.written, _parts(step)) == (stands, ["348+275=999"] * (stands == "999"))


@pytest.mark.parametrize(("part_doubt", "stands"), [(0.01, "102"), (0.3, "92")])
def test_a_long_step_in_slight_doubt_gives_way_only_to_sure_parts(monkeypatch, part_doubt, stands):
    explorer = scripted(monkeypatch, "12 + 34 + 56 = 92", "12 + 34 = 46", "46 + 56 = 102")
    _unsure(monkeypatch, explorer, 0.6, part_doubt)
    (step,) = _ask(explorer, "12+34+56").steps
    assert step.written == stands and len(step.parts) == 2
    assert (step.unfinished is None) == (stands == "102")


def test_a_kind_that_the_reader_spoilt_is_only_asked_again(monkeypatch):
    explorer = scripted(monkeypatch, "<<348+275=523>>", "348 + 275 = 623")
    kinds = (StepKind.of("structured", "add", (3, 3)),)
    explorer.probes.manifest = explorer.probes.manifest.model_copy(update={"judged_only": kinds})
    (left,) = explorer.ask(WORDS, "fused", style="structured").steps
    (asked,) = _ask(explorer, WORDS, style="structured").steps
    assert (left.covered, left.flagged, left.written) == (True, True, "523")
    assert (asked.written, _parts(asked)) == ("623", ["348+275=623"])


def test_a_repaired_step_says_how_doubtful_its_new_result_is(script):
    (step,) = _ask(script("348 + 275 = 523"), "348+275").steps
    assert step.written == "623" and step.new_error_probability < 0.05 < step.error_probability


def test_a_step_that_is_not_flagged_is_not_split(script):
    (step,) = _ask(script("12 + 34 + 56 = 92", flags=False), "12+34+56").steps
    assert (step.written, step.parts, step.original) == ("92", (), None)


def test_a_word_problem_goes_on_from_the_result(script):
    explorer = script(
        "<<12+34-56=92>>\nAnswer: 92",
        "<<12+34-56=-10>>\nAnswer: -10",
        "12 + 34 = 46",
        "46 - 56 = -10",
    )
    answer = _ask(explorer, WORDS)
    assert (answer.text, answer.answer) == ("12+34-56=-10>>\nAnswer: -10", "-10")
    counts = [
        len(event.step.parts)
        for event in explorer.stream(WORDS, "stepwise")
        if isinstance(event, StepRead) and event.step
    ]
    assert sorted(set(counts)) == [0, 1, 2] and counts == sorted(counts)


@pytest.mark.parametrize("family", ["llama", "gpt2"])
@pytest.mark.parametrize("reply", ["12 + 34 + 56 =", "no idea"])
def test_a_sum_with_no_result_is_worked_out_too(script, reply, family):
    replies = f"12 + 34 + 56 = {reply}", "12 + 34 = 46", "46 + 56 = 102"
    answer = _ask(script(*replies, flags=False, family=family), "12+34+56")
    (step,) = answer.steps
    assert (answer.text.strip(), answer.answer, step.correct) == ("102", "102", True)
    assert (step.original.written, step.flagged, answer.cut_off) == ("", False, False)


@pytest.mark.parametrize("covered", [True, False])
def test_a_covered_expression_that_the_model_restates_is_taken_whole(script, monkeypatch, covered):
    monkeypatch.setattr(Coverage, "covers", lambda *_: covered)
    own = "(3 + 4) * 2 = 8 * 2 = 16. Done"
    (step,) = _ask(script(own, "3 + 4 = 7", "7 * 2 = 14"), "(3+4)*2").steps
    assert (step.expression, step.written) == (("(3+4)*2", "14") if covered else ("8*2", "16"))
    assert (step.original or step).written == "16" and step.correct
    stuck = _ask(script(own), "(3+4)*2")
    assert (stuck.text, bool(stuck.steps[0].unfinished)) == ("8 * 2 = 16. Done", covered)


@pytest.mark.parametrize(
    ("chain", "text"),
    [
        ("348 + 212 = 560", "623"),
        ("300 + 323 = 623", "300 + 323 = 623"),
        ("300 + 323 = 613", "300 + 323 = 623"),
    ],
)
def test_a_simple_sum_that_the_model_restates_comes_out_right(script, chain, text):
    answer = _ask(script(f"348 + 275 = {chain}"), "348+275")
    assert (answer.text, answer.answer) == (text, "623")


def test_a_restated_sum_stands_if_the_reader_is_unsure(script, monkeypatch):
    monkeypatch.setattr(Corrector, "threshold", lambda *_: 0.98)
    assert _ask(script("348 + 275 = 348 + 212 = 560"), "348+275").text == "348 + 212 = 560"


def test_an_echo_stands_if_its_parts_come_to_nothing(script):
    answer = _ask(script("12 + 34 + 56 = 12 + 34 + 56 ="), "12+34+56")
    (step,) = answer.steps
    assert (answer.text, answer.answer, step.correct) == ("12 + 34 + 56 =", None, None)
    assert "no result for 12 + 34" in step.unfinished


@pytest.mark.parametrize(
    ("question", "replies", "reason"),
    [
        ("12 + 34 + 56", ["12 + 34 = 46"], "no result for 46 + 56"),
        ("5 / (2 - 1) + 1", ["2 - 1 = 0"], "5 / 0 divides by zero"),
        ("10 / 3 + 1", [f"10 / 3 = 3.{'3' * 99}"], "10 / 3 did not end"),
        (" + ".join("123456789"), [], "more than 8 operands"),
    ],
)
def test_the_models_result_stands_if_it_cannot_finish(script, question, replies, reason):
    answer = _ask(script(f"{question} = 92", *replies), question)
    (step,) = answer.steps
    assert (answer.text, step.original, len(step.parts)) == ("92", None, len(replies))
    assert reason in step.unfinished


def test_what_is_long():
    assert all(map(is_long, ["47*23", "1.5*12", "1+2+3"]))
    assert not any(map(is_long, ["1+2", "-1+2", "347*6", "47*200", "0.5*86", "864/12"]))


def test_a_factor_is_parted_into_its_places():
    assert places("-203.05") == ["-200", "-3", "-0.05"]
    assert places("0.0") == []
    with pytest.raises(SplitError, match="brackets"):
        split("2^3+1")


def _exact(operand):
    if isinstance(operand, str):
        return Fraction(operand)
    operation = {"+": add, "-": sub, "*": mul, "/": truediv}[operand.operator]
    return operation(_exact(operand.left), _exact(operand.right))


def test_splitting_keeps_the_value():
    random = Random(0)

    def number():
        return (
            random.choice(["", "", "-"])
            + f"{random.randint(1, 3000) / 10 ** random.randrange(3):g}"
        )

    def expression(operands):
        if operands == 1:
            return number()
        left = random.randint(1, operands - 1)
        text = expression(left) + random.choice("+-*/") + expression(operands - left)
        return random.choice([text, text, f"({text})"])

    for _ in range(500):
        text, factors = (
            random.choice(["{}", "-({})"]).format(expression(random.randint(2, 8))),
            (number(), number()),
        )
        if (value := evaluate(text)) is not None:
            assert _exact(split(text)) == value
        assert _exact(product(*factors)) == mul(*map(Fraction, factors))


@pytest.mark.parametrize("family", ["llama3", "gpt2"])
def test_with_tokens_of_several_digits_a_flagged_simple_step_is_reprompted(script, family):
    again = f"348 + 275 = 523\n{MESSAGES['suspicious']}\n348 + 275 = 623"
    explorer = script("348 + 275 = 523", again, family=family)
    assert explorer.best_method() == "stepwise"
    (step,) = _ask(explorer, "348 + 275").steps
    assert (step.original.written, step.written) == ("523", "623")


def test_with_no_fused_reader_a_flagged_simple_step_gets_dual_stream(script, monkeypatch):
    explorer = script("348 + 275 = 523")
    monkeypatch.setattr(Readout, "gives", lambda _, stream: stream != "fused")
    assert "fused" not in explorer.usual_methods()
    answer = _ask(explorer, "348 + 275")
    assert (answer.steps[0].original.written, answer.text) == ("523", "623")
