"""Ranking a fold, whole validations, and how well they spread over workers."""

import time
from collections.abc import Iterator

import numpy as np
from joblib.externals.loky import get_reusable_executor
from sklearn.metrics import roc_auc_score

import mirlink
from bench.harness import THREADS, Figure, at_best, by_threads, data_folder, seconds
from mirlink._types import Floats, Ints
from mirlink.validation.rivals import COUNTS, Rivals
from mirlink.validation.splits import Split
from reference import benchmarks

SAMPLED_FOLDS = 20


def run() -> Iterator[Figure]:
    data = benchmarks.hmdd_495(data_folder())
    yield ranking(data, mirlink.LeaveOneOut(), "leave-one-out")
    yield ranking(data, mirlink.KFold(), "5-fold")
    yield popularity(data)
    yield long_job(mirlink.L1Graph(), data, mirlink.KFold(5, 100), "100 × 5-fold", THREADS)
    yield long_job(mirlink.NSEMDA(), data, mirlink.KFold(5, 100), "100 × 5-fold", THREADS[-1:])


def scikit_learn_auc(scores: Floats, data: mirlink.Dataset, rows: Ints, columns: Ints) -> float:
    tests, rivals = scores[rows, columns], scores[~data.known]
    return roc_auc_score(np.repeat([True, False], [len(tests), len(rivals)]), np.append(tests, rivals))


def ranking(data: mirlink.Dataset, split: Split, name: str) -> Figure:
    plan = split.plan(data.for_protocol("strict"))
    fold, (rows, columns) = plan.fold(0), plan.tests(0)
    scores = np.ascontiguousarray(mirlink.baselines.RLSMDA().fit(data.without(fold)).scores_)
    rivals, counts = Rivals(plan.data), np.empty((len(COUNTS), len(rows)), np.int32)
    return Figure(
        f"Ranking one {name} fold, 495 × 383",
        {1: seconds(lambda: rivals.rank(scores, fold, rows, columns, counts), 101)},
        "scikit-learn's roc_auc_score",
        at_best(lambda: scikit_learn_auc(scores, data, rows, columns)),
        "ours gives global and local ranks, with and without implied pairs",
    )


def popularity(data: mirlink.Dataset) -> Figure:
    pairs = np.argwhere(data.known)

    def plain_folds() -> None:
        for row, column in pairs[:: len(pairs) // SAMPLED_FOLDS][:SAMPLED_FOLDS]:
            known = data.known.copy()
            known[row, column] = False
            scikit_learn_auc(
                np.outer(known.sum(axis=1) + 0.5, known.sum(axis=0) + 0.5), data, [row], [column]
            )

    return Figure(
        "Popularity, all 5,430 leave-one-out folds",
        by_threads(lambda: mirlink.evaluate(mirlink.Popularity(), data, mirlink.LeaveOneOut()).summary(), 3),
        "NumPy refits and roc_auc_score, one thread",
        seconds(plain_folds, 1) * len(pairs) / SAMPLED_FOLDS,
        f"baseline timed on {SAMPLED_FOLDS} folds",
    )


def long_job(
    model: mirlink.Model, data: mirlink.Dataset, split: Split, name: str, threads: list[int]
) -> Figure:
    """A whole validation and its summary, from a cold start: the time of starting workers is included.

    All that more workers cannot share is done by the calling process: making the folds, timing the first,
    and gathering. Its processor time, as a share of the folds' time, bounds the serial share.
    """
    times, notes = {}, []
    for count in threads:
        get_reusable_executor().shutdown()
        wall, started = time.perf_counter(), time.process_time()
        result = mirlink.evaluate(model, data, split, n_jobs=count, progress=False)
        evaluated = time.process_time()
        result.summary()
        times[count] = time.perf_counter() - wall
        if count > 1:
            alone, in_all = ((end - started) / result.seconds for end in (evaluated, time.process_time()))
            notes.append(f"serial share {alone:.1%}, or {in_all:.1%} with the summary")
    if len(times) > 1:
        notes.append(f"two workers are {times[1] / times[2]:.2f}× one")
    return Figure(f"{type(model).__name__}, {name}, 495 × 383", times, note="; ".join(notes))
