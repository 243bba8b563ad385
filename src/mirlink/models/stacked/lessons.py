"""Training rows whose features never saw their labels."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from mirlink._types import Bools, Ints
from mirlink.models.stacked.evidence import Evidence
from mirlink.models.stacked.features import PairFeatures, Singles

FOLDS = 10
NEGATIVES_PER_POSITIVE = 6
#: More hidden pairs than this teach little more, so larger data uses fewer of its folds.
ENOUGH_POSITIVES = 12_000
#: Shares of the literature: what is known at the first, and what is found by the second.
_PERIODS = ((0.9, 1.0), (0.8, 1.0), (0.7, 0.9), (0.6, 0.8))


class Exercise(NamedTuple):
    """The evidence given, the pairs to find from it, and the cells that are fair to offer as wrong answers."""

    given: Evidence
    sought: Bools
    rivals: Bools


class Lesson(NamedTuple):
    """Rows to learn from. `offset` is what their log-odds would be if popularity were the whole truth."""

    features: Singles
    labels: Bools
    offset: Singles

    @classmethod
    def joined(cls, lessons: Sequence["Lesson"]) -> "Lesson":
        return cls(*map(np.concatenate, zip(*lessons, strict=True)))


def gap_exercises(evidence: Evidence, rng: np.random.Generator) -> list[Callable[[], Exercise]]:
    """Each hides a different tenth of the pairs."""

    def hide(cells: Ints) -> Exercise:
        hidden = np.zeros_like(evidence.known)
        hidden.flat[cells] = True
        return Exercise(evidence.without(hidden), hidden, ~evidence.known)

    pairs = rng.permutation(np.flatnonzero(evidence.known))
    count = min(FOLDS, len(pairs), -(-ENOUGH_POSITIVES * FOLDS // len(pairs)))
    return [partial(hide, pairs[fold::FOLDS]) for fold in range(count)]


def forecast_exercises(evidence: Evidence) -> list[Callable[[], Exercise]]:
    """Each goes back to an earlier date, and seeks the pairs that were reported next."""

    def rewind(start: float, end: float) -> Exercise:
        before, after = evidence.until(start), evidence.until(end)
        studied = np.outer(before.known.any(axis=1), before.known.any(axis=0))
        return Exercise(before, after.known & ~before.known & studied, ~after.known & studied)

    count = -(-ENOUGH_POSITIVES * FOLDS // int(evidence.known.sum()))
    return [partial(rewind, *period) for period in _PERIODS[:count]] if len(evidence.pmids) else []


def lesson(exercise: Exercise, features: PairFeatures, rng: np.random.Generator) -> Lesson:
    """The sought pairs, and a sample of rivals that favours the popular ones, which are the hard ones."""
    by_mirna, by_disease = ((exercise.given.known.sum(axis=axis) + 1) ** 0.75 for axis in (1, 0))
    chance = np.outer(by_mirna.astype(np.float32), by_disease.astype(np.float32))
    positives = exercise.sought.sum()
    chance *= NEGATIVES_PER_POSITIVE * positives / chance.sum(where=exercise.rivals, dtype=float)
    drawn = exercise.rivals & (rng.random(chance.shape, dtype=np.float32) < chance)
    rows, columns = np.nonzero(exercise.sought | drawn)
    labels = exercise.sought[rows, columns]
    offset = features.popularity(rows, columns) - np.log(np.minimum(chance[rows, columns], 1))
    offset -= np.log(np.exp(offset[~labels]).sum() / positives + 1e-9)
    return Lesson(features.at(rows, columns), labels, offset)
