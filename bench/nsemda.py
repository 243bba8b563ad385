"""NSEMDA against the fastest peer, scikit-learn-intelex's weighted SVR."""

from collections.abc import Iterator
from copy import copy
from functools import partial

import numpy as np

import mirlink
from bench.harness import THREADS, Figure, data_folder, fit_seconds, seconds
from mirlink.models.nsemda.pairs import Pairs
from mirlink.validation.splits import Split
from reference.benchmarks import hmdd_495

PEER = "scikit-learn-intelex SVR, fit and predict"
CORES = max(THREADS)


def run() -> Iterator[Figure]:
    data = hmdd_495(data_folder())
    peer, difference = time_peer(data)
    yield Figure(
        "NSEMDA, 495 × 383: all six steps, compiled solver",
        fit_seconds(mirlink.NSEMDA(solver="compiled"), data, 9),
        PEER,
        min(peer.values()),
        f"The peer does step 6 alone, at its default tolerance. Scores differ by at most {difference:.0e}.",
    )
    # The peer may spread either each refit or the folds over the cores.
    per_refit = min(taken * threads / CORES for threads, taken in peer.items())
    taken, aucs = time_validation(data, mirlink.LeaveOneOut())
    folds = int(data.known.sum())
    note = f"{aucs} The peer's time is {folds:,} times one refit on all pairs."
    yield Figure("NSEMDA, 495 × 383: strict leave-one-out", taken, PEER, folds * per_refit, note)


def time_validation(data: mirlink.Dataset, split: Split) -> tuple[dict[int, float], str]:
    results = []
    evaluate = partial(mirlink.evaluate, mirlink.NSEMDA(), copy(data), split, n_jobs=CORES, progress=False)
    taken = seconds(lambda: results.append(evaluate()), repeats=1)
    return {CORES: taken}, f"Global AUC {results[0].auc_global:.4f}, local {results[0].auc_local:.4f}."


def time_peer(data: mirlink.Dataset) -> tuple[dict[int, float], float]:
    """The peer's seconds by thread count on our training set, and its largest difference from our scores."""
    from sklearnex.svm import SVR

    model = mirlink.NSEMDA(solver="compiled").fit(data)
    found = model._training_set(data, model.random_state)
    features, samples = found.features, found.samples
    vectors = features.matrix(samples.pairs)
    every_pair = features.matrix(Pairs(*np.indices(data.shape).reshape(2, -1)))
    scores = np.empty(len(every_pair))

    def refit(threads: int) -> None:
        machine = SVR(gamma=1 / features.width, n_jobs=threads)
        scores[:] = machine.fit(vectors, samples.labels, sample_weight=samples.weights).predict(every_pair)

    taken = {threads: seconds(partial(refit, threads), repeats=1) for threads in THREADS}
    return taken, np.abs(scores - model.scores_.to_numpy().ravel()).max()
