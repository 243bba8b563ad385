"""Runs whole steps side by side. Each step has one thread, so no sum depends on how many there are."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from mirlink._resources import kernel_threads, limit_threads

T = TypeVar("T")


@cache
def _openmp() -> Any:
    return ThreadpoolController().select(user_api="openmp")


def in_threads(steps: Sequence[Callable[[], T]]) -> list[T]:
    """The result of each step. Threads left over go to the steps' own calls of this function."""
    available = kernel_threads()
    workers = max(min(available, len(steps)), 1)

    def run(step: Callable[[], T]) -> T:
        with _openmp().limit(limits=1), limit_threads(available // workers):
            return step()

    if workers == 1:
        return list(map(run, steps))
    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(run, steps))
