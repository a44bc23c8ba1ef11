"""Using every core."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import TypeVar

_MOST_WORKERS = 8
T = TypeVar("T")
R = TypeVar("R")


def in_parallel(function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """`map`, in processes and not threads, because a process supervises one command at a time."""
    workers = min(os.cpu_count() or 1, len(items), _MOST_WORKERS)
    if workers < 2:
        yield from map(function, items)
        return
    with ProcessPoolExecutor(workers, get_context("fork")) as pool:
        yield from pool.map(function, items)
