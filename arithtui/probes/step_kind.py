"""The kinds of step by which coverage is judged, and their names."""

from typing import NamedTuple

from arithtui.base.files import Record
from arithtui.base.options import STYLES

STEPS = {
    "add": "sums",
    "sub": "differences",
    "mixed": "sums with differences",
    "mul": "products",
    "div": "quotients",
    "expression": "mixed expressions",
    "long": "long steps",
}
# The operator of a broad kind that stands for all steps of more than two operands, whatever their
# signs and decimals. Only the detector is validated on it, for stepwise to split them.
LONG = "long"


class StepKind(Record):
    """All that decides whether a step is covered."""

    prompt: str
    operator: str
    operands: int
    digits: int  # of the longest operand
    equal: bool  # whether all the operands are that long
    shortest: int = 0  # digits of the shorter factor, or of the divisor
    decimals: bool = False
    # Whether it stands for every step of up to that many digits and, if more than two, operands.
    # Such a kind was validated on everyday numbers, however they are written.
    broad: bool = False

    @classmethod
    def of(
        cls, prompt: str, operator: str, lengths: tuple[int, ...], decimals: bool = False
    ) -> "StepKind":
        return cls(
            prompt=prompt,
            operator=operator,
            operands=len(lengths),
            digits=max(lengths),
            equal=len(set(lengths)) == 1,
            shortest={"mul": min(lengths), "div": lengths[-1]}.get(operator, 0),
            decimals=decimals,
        )

    @property
    def family(self) -> tuple[str, str, bool, bool]:
        """What the steps of a broad kind have in common."""
        return self.prompt, self.operator, self.decimals, self.operands > 2

    @property
    def is_simple_sum(self) -> bool:
        return self.operator == "add" and self.operands == 2

    @property
    def can_be_asked_again(self) -> bool:
        """Whether `stepwise` may put such a step another way: in parts, or on its own."""
        long = self.operands > 2 or (self.operator == "mul" and self.shortest > 1)
        return long or self.prompt in STYLES

    def includes(self, kind: "StepKind") -> bool:
        if kind.prompt != self.prompt or self.operator not in (kind.operator, LONG):
            return False
        sizes = ("digits", "operands", "shortest")
        akin = kind.pooled() if self.operator == LONG else kind
        within = all(getattr(akin, size) <= getattr(self, size) for size in sizes)
        return kind == self or (self.broad and akin.family == self.family and within)

    def pooled(self) -> "StepKind":
        """With a long step's signs and decimals left out of account."""
        if self.operands == 2:
            return self
        return self.model_copy(update={"operator": LONG, "decimals": False, "shortest": 0})

    def __str__(self) -> str:
        """In the manner of a task's name."""
        if self.broad:
            operands = f"3-{self.operands}" if self.operands > 3 else self.operands
            size = f"{operands}x1-{self.digits}"
            size = f"1-{self.digits}x1-{self.shortest}" if self.shortest else size
        elif self.shortest:
            size = f"{self.digits}x{self.shortest}"
        else:
            size = f"{self.operands}x{self.digits if self.equal else f'1-{self.digits}u'}"
        return f"{self.operator}:{size}{' decimals' * self.decimals}"

    def in_words(self) -> str:
        what = STEPS[self.operator] + " with decimals" * self.decimals
        if self.operands > 2:
            count = f"3 to {self.operands}" if self.broad and self.operands > 3 else self.operands
            what += f"{',' if self.decimals else ' of'} {count} numbers"
        if self.shortest:
            return f"{what}, {'up to ' * self.broad}{self.digits} by {self.shortest} digits"
        digits = f"{self.digits} digit{'s' * (self.digits > 1)}"
        if self.broad or self.decimals:
            return f"{what}, up to {digits}"
        return f"{what}, {digits} each" if self.equal else f"{what}, unequal, up to {digits}"


class Thresholds(NamedTuple):
    """How sure the fused reader must be for a flagged result to give way."""

    sums: float = 0.5  # of two whole numbers, typed
    words: float = 0.5  # for steps of word problems
    decimals: float = 0.5
    others: float | None = None  # for other typed steps; if a set has none, that of sums

    def of(self, kind: StepKind) -> float:
        """The highest that applies. No step is read more surely than it is when typed."""
        typed = self.sums if kind.is_simple_sum else self.others or self.sums
        return max(typed, self.words * (kind.prompt in STYLES), self.decimals * kind.decimals)
