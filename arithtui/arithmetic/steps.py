"""Equations in a model's text, found as it streams."""

import re
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache

from arithtui.arithmetic.columns import Sum
from arithtui.arithmetic.expressions import (
    as_sum,
    decimal_places,
    decimal_text,
    evaluate,
    number_value,
)
from arithtui.arithmetic.left_side import left_side
from arithtui.arithmetic.lexemes import CURRENCY, NUMBER, SEPARATOR, WRAPPER, bare
from arithtui.arithmetic.right_side import Verdict, judge

_LOOK_BEHIND = 1_500  # characters: room for the longest sum within the limits
_LOOK_AHEAD = 120

_LEAD = rf"(?:[^\S\n]|{CURRENCY}|{WRAPPER}|\*\*|\\[(),; ]|[&`]){{0,12}}"
_SIGNED = rf"(?:[-−–]{CURRENCY}?)?(?:{NUMBER}|\.[0-9]+)"
_RESULT = re.compile(rf"=(?<![<>!=]=){_LEAD}({_SIGNED})")
_OPEN_GROUP = re.compile(rf"{SEPARATOR}[0-9]{{1,2}}")
_ANY_NUMBER = re.compile(rf"(?:(?<![\w)])[-−]{CURRENCY}?)?(?:{NUMBER}|(?<![\w.])\.[0-9]+)")
_ANSWER_MARKS = (
    re.compile(rf"####{_LEAD}(?={_SIGNED}(?![0-9]|[.)] +[A-Za-z*]))"),
    re.compile(r"answer\**(?: is\b:?| ?:)\s{0,4}(?:\\\[\s{0,4})?|\\boxed\{", re.IGNORECASE),
)
_END_OF_SENTENCE = re.compile(r"\n|[.!?]\s")


@dataclass(frozen=True)
class Step:
    """An equation. `text[start:result_start]` is all that the model wrote before its result."""

    start: int
    result_start: int
    result_end: int
    expression: str  # without spaces, separators, currency or units
    total: Sum | None  # only for sums and differences of non-negative integers
    written: str  # the model's result, without separators
    truth: str | None  # the result by arithmetic; rounded only if it does not terminate
    plain: bool  # operands and result are bare runs of digits
    settled: bool  # more text cannot change this step

    @property
    def correct(self) -> bool | None:
        """Whether the result is right. A quotient that does not terminate may be rounded."""
        if self.written == self.truth:
            return True
        exact = evaluate(self.expression)
        if exact is None:
            return None
        error = abs(number_value(self.written) - exact)
        if decimal_places(exact) is not None:
            return error == 0
        places = len(self.written.partition(".")[2])
        return error < (Fraction(1, 10**places) if places else Fraction(1, 2))


def find_steps(text: str, start: int = 0, final: bool = False) -> list[Step]:
    """The equations in `text[start:]` that have a result digit. `final`: the text has ended."""
    steps = []
    for match in _RESULT.finditer(text, start):
        equals, end = match.start(), match.end()
        earliest = max(start, equals - _LOOK_BEHIND)
        origin = max(earliest, text.rfind("=", earliest, equals))
        # Where the window cuts the text, a mark that opens no expression stands at the cut.
        cut = "…" if origin > start and text[origin] != "=" else ""
        after = text[end : end + _LOOK_AHEAD]
        step = _read_step(
            cut + text[origin:equals],
            text[equals : match.start(1)],
            match[1],
            after,
            final or len(after) == _LOOK_AHEAD,
        )
        if step:
            steps.append(_moved(step, origin - len(cut)))
    return steps


def final_answer(text: str) -> str | None:
    """The number given as the answer; failing that the last result, or the last number."""
    for mark in _ANSWER_MARKS:
        for match in reversed(list(mark.finditer(text))):
            if answer := _stated_number(text[match.end() : match.end() + _LOOK_BEHIND]):
                return answer
    if steps := find_steps(text, final=True):
        return steps[-1].written
    numbers = _ANY_NUMBER.findall(text)
    return bare(numbers[-1]) if numbers else None


def _stated_number(text: str) -> str | None:
    """The number that the first sentence states: that of "7 apples", or of "3 + 4 = 7"."""
    sentence = _END_OF_SENTENCE.split(text, maxsplit=1)[0]
    number = _ANY_NUMBER.search(sentence)
    if number is None:
        return None
    steps = find_steps(sentence, final=True)
    opens_an_equation = steps and steps[0].start <= number.start()
    return steps[-1].written if opens_an_equation else bare(number[0])


@lru_cache(maxsize=1024)
def _read_step(before: str, lead: str, result: str, after: str, final: bool) -> Step | None:
    """The step around one equals sign, with offsets from the start of `before`."""
    left = left_side(before)
    if left is None:
        return None
    if not final and "." not in result and _OPEN_GROUP.fullmatch(after):
        result, after = result + after, ""
    verdict = judge(left, after, final)
    if verdict is Verdict.NO_RESULT:
        return None
    truth = evaluate(left.expression)
    result_start = len(before) + len(lead)
    return Step(
        start=left.start,
        result_start=result_start,
        result_end=result_start + len(result),
        expression=left.expression,
        total=as_sum(left.expression),
        written=bare(result),
        truth=None if truth is None else decimal_text(truth),
        plain=left.plain and result.isdigit(),
        settled=final or verdict is Verdict.RESULT,
    )


@lru_cache(maxsize=1024)
def _moved(step: Step, offset: int) -> Step:
    return replace(
        step,
        start=step.start + offset,
        result_start=step.result_start + offset,
        result_end=step.result_end + offset,
    )
