"""The rules that choose what stands at a position."""

from collections.abc import Callable
from dataclasses import dataclass
from math import floor

import numpy as np
from torch import Tensor

from arithtui.base.symbols import END, MINUS, NO_DIGIT
from arithtui.probes.readout import Estimate


@dataclass(frozen=True)
class Evidence:
    """All that a rule is given."""

    position: int
    proposed: int  # the model's own choice: a digit, or NO_DIGIT
    estimate: Estimate
    last_state: Tensor


Chance = float | np.ndarray
Choices = dict[int, float]  # symbols worth trying, each with its weight
Rule = Callable[[Evidence], Choices]

PAPER_B_DELTA = 0.1
_WORTH_TRYING = 0.001
_LEAST_DOUBT = 0.001  # no second result is taken as certain


def likeliest(chances: list[float] | None) -> int:
    assert chances
    return chances.index(max(chances))


def where_read(rule: Rule) -> Rule:
    """`rule`, except that the model's choice stands at a position that the probes do not read."""
    return lambda seen: {seen.proposed: 1} if seen.estimate == Estimate() else rule(seen)


def mark(evidence: Evidence) -> int | None:
    """The end, point or minus sign that is due: by the true-digit probe, or else by the model."""
    chances = evidence.estimate.true_digit
    if chances is None:
        return END if evidence.position and evidence.proposed == NO_DIGIT else None
    found = next((symbol for symbol in range(END, len(chances)) if chances[symbol] > 0.5), None)
    return found if (found == MINUS) == (evidence.position == 0) else None


def consistent_digit(
    proposed: int, raw_sum: int, potential: float, delta: float, carries: tuple[int, int]
) -> int:
    """Paper B's check: keep the model's digit if a plausible carry explains it."""

    def carry(value: float) -> int:
        return min(max(floor(value), carries[0]), carries[1])

    plausible = range(carry(potential - delta), carry(potential + delta) + 1)
    if any((raw_sum + c) % 10 == proposed for c in plausible):
        return proposed
    return (raw_sum + carry(potential)) % 10


def dual_stream(evidence: Evidence, delta: float, carries: tuple[int, int]) -> Choices:
    if due := mark(evidence):
        return {due: 1}
    raw_sum, potential = likeliest(evidence.estimate.raw_sum), evidence.estimate.carry_potential
    assert potential is not None
    if read := evidence.estimate.carries:  # a set that knows borrows must not see one in a sum
        carries = int(read[0]), int(read[1])
    return {consistent_digit(evidence.proposed, raw_sum, potential, delta, carries): 1}


def replace(evidence: Evidence) -> Choices:
    assert evidence.estimate.true_digit
    return {mark(evidence) or likeliest(evidence.estimate.true_digit[:END]): 1}


def steered(
    states: Tensor, proposed: Tensor, wanted: Tensor, centroids: Tensor, multiple: float
) -> Tensor:
    """Push states from the centroid of the model's symbol towards those that the probe wants."""
    return states + multiple * (wanted @ centroids - centroids[proposed])


def steer(
    evidence: Evidence, centroids: Tensor, multiple: float, head: Callable[[Tensor], Tensor]
) -> Choices:
    """`head` is the model's own: from a last-layer state to the chances of the symbols."""
    if (due := mark(evidence)) and due != END:  # the head does not tell these from the end
        return {due: 1}
    state = evidence.last_state[None]
    wanted = state.new_tensor(evidence.estimate.fused or evidence.estimate.true_digit)
    wanted = wanted[: NO_DIGIT + 1]
    proposed = state.new_tensor(evidence.proposed).long()
    chances = head(steered(state, proposed, wanted, centroids, multiple))[0].tolist()
    return {likeliest(chances if evidence.position else chances[:END]): 1}


def fused(evidence: Evidence) -> Choices:
    chances = evidence.estimate.fused
    assert chances
    least = min(_WORTH_TRYING, max(chances[:END]))
    return {symbol: chance for symbol, chance in enumerate(chances) if chance >= least}


def gives_way(own: Chance, other: Chance, threshold: Chance) -> bool | np.ndarray:
    """Whether a result gives way to another that the same reader proposes.

    Each is given by its error probability. Supposing that one of them is right, the chance that it
    is the other must reach the threshold. So a doubted result stays if the reader has no better.
    """
    return (own > threshold) & ((1 - other) * (1 - threshold) >= (1 - own) * threshold)


def doubt_in_the_light_of(own: float, other: float) -> float:
    """The chance that a result is wrong, once a second one differs from it.

    Each is given by its error probability. Their odds multiply, but a poor second result is no
    reason to trust the first.
    """
    other = min(max(other, _LEAST_DOUBT), 0.5)
    return own * (1 - other) / (own * (1 - other) + (1 - own) * other)
