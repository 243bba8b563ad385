"""Training rows whose features never saw their labels."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from mirlink._types import Bools, Ints
from mirlink.models.stacked.evidence import Evidence
from mirlink.models.stacked.features import PairFeatures
from mirlink.models.stacked.side import Singles

FOLDS = 10
RIVALS_PER_PAIR = 6
#: More hidden pairs than this teach little more, so larger data sets fewer exercises.
_ENOUGH_PAIRS = 12_000
#: Shares of the literature: what is known at the first, and what is found by the second.
_PERIODS = ((0.8, 1.0), (0.9, 1.0), (0.7, 0.9))
_NEWCOMER_ROUNDS = 2
_NEWCOMER_SHARE = 0.12
_PAIRS_PER_NEWCOMER = 3


class Exercise(NamedTuple):
    """The evidence given, the pairs to find from it, and the cells that count as wrong answers."""

    given: Evidence
    sought: Bools
    rivals: Bools
    items_only: bool = False


#: An exercise holds whole matrices, so each is set only when its turn comes.
Setter = Callable[[], Exercise]


class Lesson(NamedTuple):
    """Rows to learn from.

    `offset` is what their log-odds would be if popularity were the whole truth. `cold` marks the rows whose
    miRNA or disease had no pair in the evidence given.
    """

    features: Singles
    labels: Bools
    offset: Singles
    cold: Bools

    @classmethod
    def joined(cls, lessons: Sequence["Lesson"]) -> "Lesson":
        return cls(*map(np.concatenate, zip(*lessons, strict=True)))

    def cold_excess(self) -> float:
        """The log of how many more of the cold rows are sought pairs than popularity expects."""
        found, expected = self.labels[self.cold].sum(), expit(self.offset[self.cold]).sum()
        return float(np.log((found + 1) / (expected + 1)))


def gap_exercises(evidence: Evidence, rng: np.random.Generator) -> list[Setter]:
    """Each hides a different tenth of the pairs."""

    def hide(cells: Ints) -> Exercise:
        hidden = np.zeros(evidence.known.shape, dtype=bool)
        hidden.flat[cells] = True
        return Exercise(evidence.without(hidden), hidden, ~evidence.known)

    pairs = rng.permutation(np.flatnonzero(evidence.known))
    return [partial(hide, pairs[fold::FOLDS]) for fold in range(_affordable(FOLDS, evidence))]


def newcomer_exercises(evidence: Evidence, rng: np.random.Generator) -> list[Setter]:
    """Each hides all pairs of some miRNAs and some diseases, and seeks a few of the pairs of each."""

    def hide(rng: np.random.Generator) -> Exercise:
        known = evidence.known
        degrees = known.sum(axis=1), known.sum(axis=0)
        mirnas, diseases = ((rng.random(len(each)) < _NEWCOMER_SHARE) & (each > 0) for each in degrees)
        one_is_new = mirnas[:, None] ^ diseases
        # A real newcomer has few pairs, so a well-studied item must not teach that newcomers have many.
        rows, columns = np.nonzero(known & one_is_new)
        degree = np.where(mirnas[rows], degrees[0][rows], degrees[1][columns])
        sought = np.zeros(known.shape, dtype=bool)
        sought[rows, columns] = rng.random(len(rows)) * degree < _PAIRS_PER_NEWCOMER
        return Exercise(evidence.without(mirnas[:, None] | diseases), sought, one_is_new & ~known)

    return [partial(hide, own) for own in rng.spawn(_affordable(_NEWCOMER_ROUNDS, evidence))]


def forecast_exercises(evidence: Evidence) -> list[Setter]:
    """Each goes back to an earlier date, and seeks the pairs that were reported next.

    They use only the features of single items: how two items fit is better learnt from the gaps.
    """

    def rewind(start: float, end: float) -> Exercise:
        before, after = evidence.until(start), evidence.until(end)
        studied = np.outer(before.known.any(axis=1), before.known.any(axis=0))
        return Exercise(
            before, after.known & ~before.known & studied, ~after.known & studied, items_only=True
        )

    return [partial(rewind, *period) for period in _PERIODS[: _affordable(len(_PERIODS), evidence)]]


def _affordable(most: int, evidence: Evidence) -> int:
    return min(most, -(-_ENOUGH_PAIRS * FOLDS // int(evidence.known.sum())))


def lesson(exercise: Exercise, features: PairFeatures, rng: np.random.Generator) -> Lesson:
    """The sought pairs, and a sample of rivals that favours the popular ones, which are the hard ones."""
    by_mirna, by_disease = (exercise.given.known.sum(axis=axis, dtype=np.float32) for axis in (1, 0))
    chance = np.outer((by_mirna + 1) ** 0.75, (by_disease + 1) ** 0.75)
    n_sought = np.count_nonzero(exercise.sought)
    chance *= RIVALS_PER_PAIR * n_sought / (chance.sum(where=exercise.rivals, dtype=float) or 1)
    drawn = exercise.rivals & (rng.random(chance.shape, dtype=np.float32) < chance)
    rows, columns = np.nonzero((exercise.sought | drawn) & drawn.any())
    labels = exercise.sought[rows, columns]
    # Dividing the odds by the chance of being drawn undoes the sampling.
    offset = features.popularity(rows, columns) - np.log(np.minimum(chance[rows, columns], 1))
    if len(labels):
        offset -= np.log(np.exp(offset[~labels]).sum() / n_sought)
    cold = (by_mirna[rows] == 0) | (by_disease[columns] == 0)
    return Lesson(features.at(rows, columns, items_only=exercise.items_only), labels, offset, cold)


def levelled(newcomers: Sequence[Lesson], gaps: Sequence[Lesson]) -> list[Lesson]:
    """The newcomers' lessons, at the level of the items that hiding a tenth of the pairs left empty.

    They then teach which partners suit an item with no pairs, and not how many it has.
    """
    excess = Lesson.joined(gaps).cold_excess()
    return [each._replace(offset=each.offset - excess) for each in newcomers]
