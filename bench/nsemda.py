"""NSEMDA against the fastest peer, scikit-learn-intelex's weighted SVR."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import mirlink
from bench.harness import CORES, THREADS, Figure, data_folder, fit_seconds, long_job, seconds
from mirlink.models.nsemda.pairs import Pairs
from reference.benchmarks import hmdd_495

PEER = "scikit-learn-intelex SVR, fit and predict"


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
    taken, note = long_job(mirlink.NSEMDA(), data, mirlink.LeaveOneOut(), [CORES])
    folds = int(data.known.sum())
    note += f"; the peer's time is {folds:,} times one refit on all pairs"
    yield Figure("NSEMDA, 495 × 383: strict leave-one-out", taken, PEER, folds * per_refit, note)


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
