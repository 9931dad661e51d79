"""The kinds of step that a set covers, by what `fused` would do to their validation results."""

from collections.abc import Iterator

import numpy as np

from arithtui.base.readouts import LIKELY
from arithtui.probes.step_kind import LONG, StepKind, Thresholds
from arithtui.training.selection import Selection
from arithtui.training.verdicts import Verdicts

FEWEST_LEARNT, _FEWEST_VALIDATED = 30, 5  # results of a kind
_FEWEST_OF_A_SIZE = 10  # training results, for a broad kind to reach that size
_MOST_BROKEN = 0.03  # of a kind's right everyday results; one is always allowed
_FEWEST_CAUGHT = 0.7  # of the false long steps, for them to be covered as one kind
_ENOUGH_TO_LOSE_ONE = 15  # right results of a broad kind, so that chance does not uncover it


def training_results(selection: Selection) -> np.ndarray:
    """A mask of the first row of each result that was learnt from."""
    rows = selection.rows
    return rows.in_split("train") & (rows.back == 0) & selection.plain & selection.chosen


def coverage(
    selection: Selection, verdicts: Verdicts, thresholds: Thresholds | None
) -> tuple[list[StepKind], list[StepKind]]:
    """The kinds of step that were learnt and validate, and those on which `fused` does harm.

    `thresholds` is None for a set with no fused reader.
    """
    trial = _Trial(selection, verdicts, thresholds)
    broad = list(trial.broad_kinds())  # first, as it can find more that are harmed
    exact = [kind for kind in trial.exact_kinds() if not any(b.includes(kind) for b in broad)]
    return [*broad, *trial.long_kinds(), *exact], trial.harmed_kinds()


class _Trial:
    """A mask named `among` is over the validation results, and `members` over the store's kinds."""

    def __init__(
        self, selection: Selection, verdicts: Verdicts, thresholds: Thresholds | None
    ) -> None:
        (self._kinds, kind_of_row), firsts = selection.kinds, training_results(selection)
        self._learnt, self._learnt_everyday = (
            np.bincount(kind_of_row[mask], minlength=len(self._kinds))
            for mask in (firsts, firsts & selection.everyday)
        )
        self._kind_of = kind_of_row[verdicts.first_row]
        self._everyday = selection.everyday[verdicts.first_row]
        by_kind = np.array([thresholds.of(kind) if thresholds else 1 for kind in self._kinds])
        self._has_reader = thresholds is not None
        self._right, self._after = verdicts.right, verdicts.corrected(by_kind[self._kind_of])
        self._flagged = verdicts.error_probability > LIKELY
        self._spoilt = self._everyday & self._right & ~self._after
        self._is_harmed = np.array([self._harms(self._kind_of == n) for n in range(len(by_kind))])

    def broad_kinds(self) -> Iterator[StepKind]:
        for kind in _broad_kinds(self._kinds, self._learnt_everyday):
            members = self._members(kind)
            if self._harms((members & ~self._is_harmed)[self._kind_of] & self._everyday):
                # Then no spoilt result is allowed.
                self._is_harmed[self._kind_of[members[self._kind_of] & self._spoilt]] = True
            members &= ~self._is_harmed
            # It need repair nothing, as stepwise takes only its verdict.
            among = members[self._kind_of] & self._everyday
            right = self._right[among].sum()
            fewest_right = right - (right >= _ENOUGH_TO_LOSE_ONE)
            if self._validates(among, self._learnt_everyday[members].sum(), fewest_right):
                yield kind

    def exact_kinds(self) -> Iterator[StepKind]:
        for number in np.flatnonzero(~self._is_harmed):
            among = self._kind_of == number
            if self._validates(among, self._learnt[number], max(self._right[among].sum(), 1)):
                yield self._kinds[number]

    def long_kinds(self) -> Iterator[StepKind]:
        for kind in _broad_kinds([each.pooled() for each in self._kinds], self._learnt_everyday):
            wrong = self._members(kind)[self._kind_of] & self._everyday & ~self._right
            enough = max(_FEWEST_VALIDATED, _FEWEST_CAUGHT * wrong.sum())
            if kind.operator == LONG and (wrong & self._flagged).sum() >= enough:
                yield kind

    def harmed_kinds(self) -> list[StepKind]:
        return [self._kinds[number] for number in np.flatnonzero(self._is_harmed)]

    def _members(self, broad: StepKind) -> np.ndarray:
        return np.array([broad.includes(kind) for kind in self._kinds])

    def _harms(self, among: np.ndarray) -> bool:
        allowed = max(1, _MOST_BROKEN * (among & self._everyday & self._right).sum())
        lost = self._right[among].sum() - self._after[among].sum()
        return (among & self._spoilt).sum() > allowed or lost > 1

    def _validates(self, among: np.ndarray, learnt: int, fewest_right: int) -> bool:
        enough = learnt >= FEWEST_LEARNT and among.sum() >= _FEWEST_VALIDATED
        return enough and (not self._has_reader or self._after[among].sum() >= fewest_right)


def _broad_kinds(kinds: list[StepKind], counts: np.ndarray) -> Iterator[StepKind]:
    """For each family, up to the largest size that everyday training results reach often enough."""
    families: dict[object, list[StepKind]] = {}
    for kind, count in zip(kinds, counts, strict=True):
        families.setdefault(kind.family, []).extend([kind] * count)
    for steps in families.values():
        if len(steps) >= FEWEST_LEARNT:
            sizes = {
                name: sorted(getattr(step, name) for step in steps)[-_FEWEST_OF_A_SIZE]
                for name in ("operands", "digits", "shortest")
            }
            yield steps[0].model_copy(update=sizes | {"equal": False, "broad": True})
