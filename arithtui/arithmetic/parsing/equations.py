"""Equations in a model's text, found as it streams."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from arithtui.arithmetic.operations.columns import Sum
from arithtui.arithmetic.operations.expressions import as_sum, decimal_text, evaluate, is_right
from arithtui.arithmetic.parsing import doubts
from arithtui.arithmetic.parsing.boundaries import blank_layout
from arithtui.arithmetic.parsing.left_side import left_side
from arithtui.arithmetic.parsing.lexemes import CURRENCY, NUMBER, SEPARATOR, WRAPPER, bare, lexemes
from arithtui.arithmetic.parsing.right_side import right_side

_LOOK_BEHIND = 1_500  # characters: room for the longest sum within the limits
_LOOK_AHEAD = 120

_EQUALS = r"=(?<![<>!=]=)|≈|\\approx|equals(?<=\bequals)|is equal to"
_LEAD = rf"(?:[^\S\n]|{CURRENCY}|{WRAPPER}|\*\*|\\[(),; ]|[&`~]){{0,12}}"
_SIGNED = rf"(?:[-−–]{CURRENCY}?)?(?:{NUMBER}|\.[0-9]+)"
_RESULT = re.compile(rf"(?:{_EQUALS}){_LEAD}({_SIGNED})")
_ANY_EQUALS = re.compile(_EQUALS)
_OPEN_GROUP = re.compile(rf"{SEPARATOR}[0-9]{{1,2}}")
# After an equals sign: the rest of its line, any layout, and the start of another line.
_NEXT_LINE = re.compile(r"(=[^\n]*)\n(?:\s|\\[][]|\$\$)*+([^\n]+)")
_NOT_IN_NAME = ("so", "the", ",", r"\[")


@dataclass(frozen=True)
class Equation:
    """An equation. `text[start:result_start]` is all that the model wrote before its result."""

    start: int
    result_start: int
    result_end: int
    expression: str  # without spaces, separators, currency or units
    total: Sum | None  # only for sums and differences of non-negative integers, and with no doubt
    written: str  # the model's result, without separators
    truth: str | None  # the result by arithmetic; rounded only if it does not terminate
    plain: bool  # operands and result are bare runs of digits
    settled: bool  # more text cannot change this step
    # Why, by its written form alone, it may not mean what its numbers say. Never correct it then.
    doubt: str | None = None

    @property
    def correct(self) -> bool | None:
        """Whether the result is right; None where that cannot be told."""
        right = self.written == self.truth or is_right(self.written, self.expression)
        allows_for_doubt = self.doubt in (None, doubts.ROUNDED)
        return right if right or allows_for_doubt else None


def find_steps(text: str, start: int = 0, final: bool = False) -> list[Equation]:
    """The equations in `text[start:]` that have a result digit. `final`: the text has ended."""
    steps = []
    for match in _RESULT.finditer(text, start):
        equals, end = match.start(), match.end()
        earliest = max(start, equals - _LOOK_BEHIND)
        origin = max(earliest, text.rfind("=", earliest, equals))
        # Where the window cuts the text, a mark that opens no expression stands at the cut.
        cut = "…" if origin > start and text[origin] != "=" else ""
        line_start = text.rfind("\n", 0, origin) + 1
        before = _without_repeated_name(text[line_start:origin][:_LOOK_AHEAD], text[origin:equals])
        after = text[end : end + _LOOK_AHEAD]
        step = _read_step(
            cut + before,
            text[equals : match.start(1)],
            match[1],
            after,
            final or len(after) == _LOOK_AHEAD,
        )
        if step:
            steps.append(_moved(step, origin - len(cut)))
    return steps


def first_equals(text: str, start: int) -> int:
    """Where the first sign or word for equality is, or else the end. No result lies before."""
    found = _ANY_EQUALS.search(text, start)
    return found.start() if found else len(text)


@lru_cache(maxsize=1024)
def _without_repeated_name(line_above: str, before: str) -> str:
    """Makes one equation of `Total = 240 + 135` and `Total = 375`, by blanking the second name."""
    lines = _NEXT_LINE.fullmatch(before)
    if lines and _name(lines[2]) == _name(line_above.partition("=")[0]):
        return lines[1].ljust(len(before))
    return before


def _name(text: str) -> list[str]:
    words = [lexeme.text.lower() for lexeme in lexemes(blank_layout(text.rpartition(":")[2]))]
    if words[1:2] == ["."]:  # the number of a list item
        del words[:2]
    return [word for word in words if word not in _NOT_IN_NAME]


@lru_cache(maxsize=1024)
def _read_step(before: str, lead: str, result: str, after: str, final: bool) -> Equation | None:
    """The step around one equals sign, with offsets from the start of `before`."""
    left = left_side(before)
    if left is None:
        return None
    if not final and "." not in result and _OPEN_GROUP.fullmatch(after):
        result, after = result + after, ""
    right = right_side(left, result, after, final)
    if right is None:
        return None
    truth = evaluate(left.expression)
    doubt = doubts.doubt(left, lead, bare(result), right)
    result_start = len(before) + len(lead)
    return Equation(
        start=left.start,
        result_start=result_start,
        result_end=result_start + len(result),
        expression=left.expression,
        total=None if doubt else as_sum(left.expression),
        written=bare(result),
        truth=None if truth is None else decimal_text(truth),
        plain=left.plain and result.isdigit(),
        settled=right.settled,
        doubt=doubt,
    )


@lru_cache(maxsize=1024)
def _moved(step: Equation, offset: int) -> Equation:
    return replace(
        step,
        start=step.start + offset,
        result_start=step.result_start + offset,
        result_end=step.result_end + offset,
    )
