"""The estimator: fitting, ranking and explaining."""

from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from numbers import Integral, Real
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import ThreadpoolController

from mirlink._resources import kernel_threads, require_memory
from mirlink._types import Axis, Floats, Ints
from mirlink.dataset import Dataset
from mirlink.errors import InputError, UnknownNameError
from mirlink.models.base import Model
from mirlink.models.candidates import list_candidates
from mirlink.models.stacked.evidence import Evidence
from mirlink.models.stacked.features import BLOCK_CELLS, PairFeatures
from mirlink.models.stacked.learner import Learner
from mirlink.models.stacked.lessons import Exercise, Lesson, forecast_exercises, gap_exercises, lesson
from mirlink.models.stacked.reasons import find_reasons
from mirlink.models.stacked.relations import Relations, disease_relations, mirna_relations

T = TypeVar("T")
_FEWEST_EXAMPLES = 30


class StackedRanker(Model):
    """Popularity, corrected by what relatives, look-alikes and the literature say about each pair."""

    def __init__(
        self,
        *,
        foresight: float = 0.6,
        exclude: Collection[str] = (),
        random_state: int | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.foresight = foresight
        self.exclude = exclude
        self.random_state = random_state
        self.n_jobs = n_jobs

    def rank(
        self,
        disease: Any = None,
        mirna: Any = None,
        *,
        top: int | None = None,
        include_implied: bool = False,
        beyond_popularity: bool = False,
    ) -> pd.DataFrame:
        """New candidates, as for every model; also for a name that only the ontology or miRBase has."""
        data, scores, rows, columns = self._query(disease, mirna)
        if beyond_popularity:
            scores = _beyond_popularity(scores, data)
        return list_candidates(data, scores, rows, columns, top=top, include_implied=include_implied)

    def explain(self, mirna: Any, disease: Any, *, top: int = 5) -> pd.DataFrame:
        """The known pairs that speak for this one, strongest first."""
        check_is_fitted(self, "scores_")
        data = _extended(self.data_, [mirna], [disease])
        pairs = pd.MultiIndex.from_product(
            [data.mirnas[data.locate("mirna", mirna)], data.diseases[data.locate("disease", disease)]],
            names=["mirna", "disease"],
        )
        table = self.reasons(pairs.to_frame(), top=top).drop(columns="pair")
        return table.drop_duplicates(["mirna", "disease"], ignore_index=True)

    def reasons(self, pairs: pd.DataFrame, *, top: int = 3) -> pd.DataFrame:
        """`explain` for every row of a frame with `mirna` and `disease`."""
        check_is_fitted(self, "scores_")
        data = _extended(self.data_, pairs["mirna"].unique(), pairs["disease"].unique())
        data = _sorted(data)
        rows, columns = data.mirnas.get_indexer(pairs["mirna"]), data.diseases.get_indexer(pairs["disease"])
        return find_reasons(data, *self._relations(data), rows, columns, top)

    def _relations(self, data: Dataset) -> tuple[Relations, Relations]:
        return data.cached(
            "relations", lambda: (mirna_relations(data), disease_relations(data)), uses_pairs=False
        )

    def _score(self, data: Dataset) -> Floats:
        ordered = _sorted(data)
        relations = data.cached("stacked relations", lambda: self._relations(ordered), uses_pairs=False)
        evidence = Evidence.of(ordered)
        rng = np.random.default_rng(self.random_state)

        def study(make: Callable[[], Exercise], rng: np.random.Generator) -> Lesson:
            exercise = make()
            return lesson(exercise, PairFeatures(exercise.given, *relations, frozenset()), rng)

        self._learners = []
        for exercises in (gap_exercises(evidence, rng), forecast_exercises(evidence)):
            if exercises:
                lessons = Lesson.joined(list(map(study, exercises, rng.spawn(len(exercises)))))
                if lessons.labels.sum() >= _FEWEST_EXAMPLES:
                    self._learners.append(Learner(lessons, rng))
        return self._predict(data, ordered, relations)

    def _predict(self, data: Dataset, ordered: Dataset, relations: Any) -> Floats:
        features = PairFeatures(Evidence.of(ordered), *relations, frozenset())
        scores = np.empty(data.shape)
        shares = [1 - self.foresight, self.foresight] if len(self._learners) == 2 else [1]
        for start in range(0, scores.size, BLOCK_CELLS):
            cells = np.divmod(np.arange(start, min(start + BLOCK_CELLS, scores.size)), data.shape[1])
            table = features.at(*cells)
            scores[cells] = features.popularity(*cells) + sum(
                s * f(table) for s, f in zip(shares, self._learners)
            )
        return scores[
            np.ix_(ordered.mirnas.get_indexer(data.mirnas), ordered.diseases.get_indexer(data.diseases))
        ]

    def _query(self, disease: Any, mirna: Any) -> tuple[Dataset, Floats, Ints, Ints]:
        try:
            return super()._query(disease, mirna)
        except UnknownNameError:
            data = _extended(self.data_, [mirna] * (mirna is not None), [disease] * (disease is not None))
            if data is self.data_:
                raise
        ordered = _sorted(data)
        scores = self._predict(data, ordered, self._relations(ordered))
        rows, columns = (
            np.arange(old if new > old else 0, new) for old, new in zip(self.data_.shape, data.shape)
        )
        return data, scores, rows, columns


def _sorted(data: Dataset) -> Dataset:
    return data.reindex(sorted(data.mirnas, key=str), sorted(data.diseases, key=str))


def _extended(data: Dataset, mirnas: Iterable[Any], diseases: Iterable[Any]) -> Dataset:
    new_mirnas = [
        n
        for n, at in data.match("mirna", mirnas).items()
        if not len(at) and data.mirbase and n in data.mirbase
    ]
    new_diseases = [
        data.ontology.resolve(n).name
        for n, at in data.match("disease", diseases).items()
        if not len(at) and data.ontology and n in data.ontology
    ]
    if not new_mirnas and not new_diseases:
        return data
    return data.reindex([*data.mirnas, *new_mirnas], [*data.diseases, *new_diseases])


def _beyond_popularity(scores: Floats, data: Dataset) -> Floats:
    """What is left of the scores once every trend with each item's general standing is taken out."""
    by_mirna, by_disease = (
        np.linalg.qr(np.c_[np.ones(n), np.log(data.known.sum(axis=axis) + 0.5), scores.mean(axis=axis)])[0]
        for n, axis in zip(data.shape, (1, 0), strict=True)
    )
    scores = scores - by_mirna @ (by_mirna.T @ scores)
    return scores - scores @ by_disease @ by_disease.T
