"""Batches measured here, or on a Dask cluster. Either way the results come in order."""

from __future__ import annotations

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from geneval_core.compute.device import Cluster, Device, torch_device
from geneval_core.compute.parcels import open_parcel, versions
from geneval_core.errors import InputError, Option

Task = TypeVar("Task")
Found = TypeVar("Found")
_SECONDS_TO_CONNECT, _SECONDS_WITHOUT_WORKERS = 10, 60
_TASKS_A_THREAD = 3


def is_cluster(device: Device) -> bool:
    return isinstance(device, Cluster)


def measure_all(
    work: Callable[[Task, str], Found], tasks: Iterable[Task], device: Device
) -> Iterator[Found]:
    """`work(task, device)` for each task. On a cluster, both travel to the workers."""
    if not isinstance(device, Cluster):
        yield from (work(task, device) for task in tasks)
        return
    with _connected(device.scheduler) as client:
        from cloudpickle import dumps  # type: ignore[import-untyped]  # comes with Dask

        own_versions = versions()
        # Only a few tasks are under way, so memory does not grow with the data.
        ahead = _TASKS_A_THREAD * sum(client.nthreads().values())
        pending: deque[Any] = deque()
        for task in tasks:
            parcel = dumps(partial(_measure, work, task, device.workers))
            pending.append(client.submit(open_parcel, parcel, own_versions, pure=False))
            if len(pending) > ahead:
                yield _result(client, pending.popleft())
        while pending:
            yield _result(client, pending.popleft())


def _measure(work: Callable[[Task, str], Found], task: Task, device: str) -> Found:
    return work(task, torch_device(device))


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    try:
        import distributed
    except ImportError as error:
        remedy = 'Install the extra: pip install ".[cluster]"'
        raise InputError(
            Option("scheduler"), "Dask is not installed", remedy, "scheduler"
        ) from error
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        remedy = "Start one with `dask scheduler`, and give its address, such as tcp://host:8786"
        raise InputError(address, "no Dask scheduler answers there", remedy, "scheduler") from error
    try:
        with client:
            _await_workers(client)
            yield client
    except ModuleNotFoundError as error:
        problem = f"the cluster lacks the package {error.name}"
        remedy = "Install GenEval for the scheduler and for every worker"
        raise InputError(address, problem, remedy, "scheduler") from error
    except (OSError, CancelledError, distributed.KilledWorker) as error:
        problem = f"the cluster was lost ({type(error).__name__})"
        remedy = "Check the scheduler and the workers' memory, and run it again"
        raise InputError(address, problem, remedy, "scheduler") from error


def _await_workers(client: Any) -> None:
    try:
        client.wait_for_workers(1, timeout=_SECONDS_WITHOUT_WORKERS)
    except TimeoutError as error:
        address = client.scheduler.address
        remedy = f"Start some with `dask worker {address}`"
        raise InputError(address, "the scheduler has no workers", remedy, "scheduler") from error


def _result(client: Any, future: Any) -> Any:
    """Dask gives a dead worker's tasks to the others. With none left, it would wait for ever."""
    while True:
        try:
            return future.result(timeout=_SECONDS_TO_CONNECT)
        except TimeoutError:
            _await_workers(client)
