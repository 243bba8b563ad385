"""Runs batches of folds in other processes, here or on a cluster. Each worker unpacks the job once."""

import itertools
import os
import pickle
import sys
import time
import uuid
import warnings
from collections.abc import Generator, Iterable
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import ExitStack, nullcontext
from typing import Any

import joblib
import numpy as np
from joblib.parallel import LokyBackend

from mirlink.errors import MirlinkError
from mirlink.validation.job import Batch, Job, fold_threads
from mirlink.validation.stopping import QuietBackend, children_deaf_to_ctrl_c, ctrl_c_deferred, end_with

_LOST = "Finished folds are kept if a checkpoint was given."
# A worker's current job, with all that its models have cached in its data set.
_unpacked: dict[str, Job] = {}


class UnsendableError(MirlinkError):
    """A model that cannot be carried to another process."""


class Parcel:
    """A job packed for workers."""

    def __init__(self, job: Job) -> None:
        self.key = uuid.uuid4().hex
        try:
            # The wrapper packs by value what a worker could not import, such as a notebook's classes.
            packed = pickle.dumps(joblib.wrap_non_picklable_objects(job, keep_wrapper=False))
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            raise UnsendableError(f"The model cannot be sent to workers: {error}.") from error
        # As an array it reaches local workers through shared memory, and not again with each batch.
        self.content = np.frombuffer(packed, np.uint8)


def _run(key: str, content: Any, folds: range, threads: int) -> Batch:
    if (job := _unpacked.get(key)) is None:
        _unpacked.clear()
        try:
            job = _unpacked.setdefault(key, pickle.loads(content))
        except (ImportError, AttributeError) as error:
            raise UnsendableError(f"The workers cannot import the model: {error}.") from error
    with fold_threads(threads):
        return job.run(folds)


def _run_locally(caller: int, *arguments: Any) -> Batch:
    if os.getppid() == caller:
        end_with(caller)
    return _run(*arguments)


class LocalRun:
    """Batches under way in joblib's workers, from the moment that this is made."""

    def __init__(
        self, backend: Any, parcel: Parcel, batches: Iterable[range], workers: int, threads: int
    ) -> None:
        # joblib's "multiprocessing" backend gives no results until the end, and forks, which hangs OpenMP.
        if isinstance(backend, LokyBackend) or not backend.supports_return_generator:
            backend = QuietBackend(inner_max_num_threads=1)
        parallel = joblib.Parallel(workers, backend=backend, batch_size=1, return_as="generator_unordered")
        tasks = (
            joblib.delayed(_run_locally)(os.getpid(), parcel.key, parcel.content, folds, threads)
            for folds in batches
        )
        deaf = children_deaf_to_ctrl_c() if isinstance(backend, LokyBackend) else nullcontext()
        with ExitStack() as if_interrupted:
            with ctrl_c_deferred(), deaf:
                self._outcomes = parallel(tasks)
                if_interrupted.callback(self.close)
            if_interrupted.pop_all()

    def __iter__(self) -> "LocalRun":
        return self

    def __next__(self) -> Batch:
        try:
            batch: Batch = next(self._outcomes)
        except BrokenExecutor as error:
            raise MirlinkError(
                f"A worker died: the model crashed, or memory ran out. Try a smaller n_jobs. {_LOST}"
            ) from error
        return batch

    def close(self) -> None:
        """Stop whatever still runs."""
        with warnings.catch_warnings(action="ignore"):
            self._outcomes.close()
        _unpacked.clear()


def leads_to_cluster(backend: Any) -> bool:
    """Whether this joblib backend is Dask's, and the caller is not already one of its workers."""
    if type(backend).__name__ != "DaskDistributedBackend":
        return False
    try:
        sys.modules["distributed"].get_worker()
    except ValueError:
        return True
    return False


def run_on_cluster(
    backend: Any, parcel: Parcel, batches: Iterable[range], workers: int
) -> Generator[Batch, None, None]:
    """Run batches through the client of joblib's Dask backend.

    The backend's own dispatch scatters large arguments, which are then lost with the worker that held them,
    and it waits for ever on a task that Dask has given up.
    """
    from distributed import KilledWorker, as_completed

    client, batches = backend.client, iter(batches)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        # As the outcome of a task, the parcel can be made again from the scheduler's copy.
        content = client.submit(bytes, parcel.content.tobytes(), key=f"mirlink-job-{parcel.key}")
    running: set[Any] = set()
    next_count = time.monotonic() + 5
    finished = as_completed(loop=client.loop)
    try:
        while True:
            if time.monotonic() > next_count:
                # Workers may join at any time, as a batch queue grants them.
                workers, next_count = max(workers, sum(client.nthreads().values())), time.monotonic() + 5
            for folds in itertools.islice(batches, 2 * workers - len(running)):
                key = f"mirlink-folds-{parcel.key}{folds.start}"
                future = client.submit(_run, parcel.key, content, folds, 1, key=key, **backend.submit_kwargs)
                running.add(future)
                finished.add(future)
            if not running:
                return
            running.remove(future := next(finished))
            yield future.result()
    except KilledWorker as error:
        raise MirlinkError(
            f"The same folds killed several workers: the model crashed, or memory ran out. {_LOST}"
        ) from error
    except CancelledError as error:
        raise MirlinkError(f"The cluster dropped the run. {_LOST}") from error
    finally:
        for future in (*running, content):
            future.release()
