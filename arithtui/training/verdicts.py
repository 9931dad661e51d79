"""What `fused` would do to the validation results, and the thresholds that follow."""

from dataclasses import dataclass

import numpy as np

from arithtui.correction import smoothing
from arithtui.correction.rules import gives_way
from arithtui.probes.step_kind import Thresholds
from arithtui.training.readers import Readings
from arithtui.training.selection import Selection

_THRESHOLDS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99)
_HARM = 20  # a right result that is spoilt weighs as much as this many wrong ones that are fixed
# Whatever is gained: the shares that may be spoilt of the guarded right results, and of all.
_MOST_SPOILT, _MOST_OF_ALL = 0.01, 0.03
_LAST_RESORT = 0.999  # if every threshold spoils more
_ENOUGH_RIGHT = 300  # results, for none being spoilt to show that 99% survive
_CAUTIOUS = 0.8  # the lowest threshold that fewer allow


@dataclass(frozen=True)
class Verdicts:
    """Parallel arrays, with an entry for each validation result."""

    first_row: np.ndarray
    right: np.ndarray  # whether the model's result is
    read_rightly: np.ndarray  # whether the reader's is
    error_probability: np.ndarray  # of the model's result, as far as its first error
    readers_error_probability: np.ndarray  # of the reader's own, by the true result's states

    @classmethod
    def of(cls, selection: Selection, readings: Readings | None) -> "Verdicts":
        """Without a reader, nothing is changed."""
        rows = selection.rows
        index = np.flatnonzero(selection.chosen & selection.plain & rows.in_split("validation"))
        results = np.split(index, np.flatnonzero(rows.back[index] == 0)[1:])
        right = selection.results_right(~rows.wrong, rows.in_split("validation"))
        read_rightly, (chances, readers) = right.copy(), np.zeros((2, len(results)))
        for number, result in enumerate(results if readings else ()):
            assert readings
            links = [readings.agreement[row] * readings.chances[row] for row in result.tolist()]
            read = np.array(smoothing.marginals(links))
            said, true = rows.model_symbol[result], rows.true_symbol[result]
            known = len(result) if right[number] else np.argmax(said != true) + 1
            said = said[:known].clip(max=readings.chances.shape[1] - 1)
            read_rightly[number] = (read.argmax(1) == true).all()
            readers[number] = 1 - smoothing.chance_of(links, read.argmax(1))
            if right[number]:
                chances[number] = 1 - smoothing.chance_of(links, said)
            else:  # what follows its first error was not read, so the true result's rows stand in
                chances[number] = 1 - read[np.arange(known), said].prod()
        first_rows = np.array([result[0] for result in results])
        return cls(first_rows, right, read_rightly, chances, readers)

    def corrected(self, threshold: float | np.ndarray) -> np.ndarray:
        """Whether each is right, once those that give way have the reader's result."""
        changed = gives_way(self.error_probability, self.readers_error_probability, threshold)
        return np.where(changed, self.read_rightly, self.right)

    def best_threshold(self, among: np.ndarray, guarded: np.ndarray) -> float:
        """For the results `among`. Those that are `guarded` may be spoilt least."""
        right, wrong = self.right & guarded & among, ~self.right & among
        every_right = self.right & among
        gains = {}
        for threshold in _THRESHOLDS:
            after = self.corrected(threshold)
            if _survive(right, after, _MOST_SPOILT) and _survive(every_right, after, _MOST_OF_ALL):
                gains[threshold] = (wrong & after).sum() - _HARM * (right & ~after).sum()
        best = max(gains, key=gains.__getitem__, default=_LAST_RESORT)
        if not among.any() or right.sum() >= _ENOUGH_RIGHT:
            return best
        # With few right results, the best on validation is often too low by luck.
        stricter = (each for each in _THRESHOLDS if each > best and each >= _CAUTIOUS)
        return next(stricter, best)


def _survive(right: np.ndarray, after: np.ndarray, most_spoilt: float) -> bool:
    """One may always be spoilt."""
    return (right & ~after).sum() <= max(1, most_spoilt * right.sum())


def best_thresholds(selection: Selection, verdicts: Verdicts) -> Thresholds:
    """Harm is counted on everyday numbers, where the store has any."""
    (kinds, kind_of_row), first = selection.kinds, verdicts.first_row
    guarded = selection.everyday[first] | ~selection.everyday.any()
    is_sum = np.array([kind.is_simple_sum for kind in kinds])[kind_of_row[first]]
    in_words, decimals = selection.in_words[first], selection.rows.decimals[first] > 0
    typed = ~in_words & ~decimals
    others = typed & ~is_sum
    return Thresholds(
        sums=verdicts.best_threshold(typed & is_sum, guarded),
        words=verdicts.best_threshold(in_words & ~decimals, guarded),
        decimals=verdicts.best_threshold(decimals, guarded),
        others=verdicts.best_threshold(others, guarded) if others.any() else None,
    )
