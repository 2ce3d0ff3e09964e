"""Independent jobs side by side on a CPU.

This model's operations are too small to share well among threads, so each job gets cores of its own. Threads that
share an operation also wait for each other at its end, which takes long when another program has one's core.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

import torch

from .randomness import integers, seeded

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_WORKERS = 4  # They share Python's lock.
WIDE = 384  # From this width, a model's operations are worth sharing.

_set_aside: ContextVar[int | None] = ContextVar("set_aside", default=None)  # threads that only jobs may use


@contextmanager
def threads_for_jobs_only(width: int) -> Iterator[None]:
    """Meanwhile, what a narrow model computes outside `side_by_side` takes one thread.

    Args:
        width: The model's `d_model`.
    """
    threads = torch.get_num_threads()
    token = _set_aside.set(_count_threads())
    torch.set_num_threads(threads if width >= WIDE else 1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
        _set_aside.reset(token)


def count_workers(device: torch.device) -> int:
    """How many jobs may run at once.

    Args:
        device: Where they compute.
    """
    return min(_count_threads(), MOST_WORKERS) if device.type == "cpu" else 1


def side_by_side(work: Callable[[Item], Result], items: Sequence[Item], device: torch.device) -> list[Result]:
    """`work` on each item, in the caller's gradient and autocast modes.

    Args:
        work: One job.
        items: What the jobs are given, in the order of the results.
        device: Where they compute. Off the CPU, they take turns.
    """
    threads = torch.get_num_threads()
    workers = min(len(items), count_workers(device))
    if workers < 2:
        return list(map(work, items))
    is_inference = torch.is_inference_mode_enabled()
    has_grad = torch.is_grad_enabled()
    autocast = torch.get_autocast_dtype("cpu"), torch.is_autocast_enabled("cpu")

    def run(item: Item) -> Result:
        with torch.inference_mode(is_inference), torch.set_grad_enabled(has_grad), torch.autocast("cpu", *autocast):
            return work(item)

    try:
        with ThreadPoolExecutor(workers, initializer=_use_threads, initargs=(_count_threads() // workers,)) as pool:
            return list(pool.map(run, items))
    finally:
        torch.set_num_threads(threads)  # The workers have also set the default for threads yet to start.


def draw_seeds() -> list[int]:
    """One for each language's job."""
    return integers(2**32, [2]).tolist()


def for_both_languages(work: Callable[[int], Result], device: torch.device, seeds: Sequence[int]) -> list[Result]:
    """`work` on 0 and on 1.

    Args:
        work: One language's job. It may draw from `randomness`.
        device: Where it computes.
        seeds: Decide each job's draws.
    """

    def run(lang: int) -> Result:
        if device.type != "cpu":  # The jobs take turns, and the device has its own generator.
            torch.manual_seed(seeds[lang])
            return work(lang)
        with seeded(seeds[lang]):
            return work(lang)

    return side_by_side(run, [0, 1], device)


def _count_threads() -> int:
    return _set_aside.get() or torch.get_num_threads()


def _use_threads(count: int) -> None:
    torch.get_num_threads()  # A thread takes that default at its first call, which would undo the next.
    torch.set_num_threads(count)
