"""Where runs are made: in processes on this machine, or on a Dask cluster."""

from __future__ import annotations

import logging
import multiprocessing
import os
import signal
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from threading import Thread
from typing import Any

from gda.errors import BrokerError, GdaError, InputError, extra

CONNECT_WITHIN = 10.0
"""Seconds."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def processes(count: int) -> Iterator[Executor]:
    """Workers that end at once with the block, or with this process, however that ends."""
    context = multiprocessing.get_context("spawn")
    lifeline, held = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(count, context, initializer=_enlist, initargs=(lifeline,))
    with lifeline, pool, held:
        with _interrupts_held():
            for _ in range(count):
                pool.submit(int)
        yield pool


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Workers inherit this, so a Ctrl-C while they start does not make each print a traceback."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _enlist(lifeline: Connection) -> None:
    def wait() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(0)

    # Each core has a worker already, so numpy's own threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=wait, daemon=True).start()


@contextmanager
def cluster(address: str) -> Iterator[Executor]:
    """The workers of a Dask scheduler. Leaving the block withdraws the runs that are left."""
    with extra("dask", "--scheduler"):
        import distributed
    # It would log a traceback for what the errors below say in a line.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    connect: Any = distributed.Client
    try:
        client = connect(address, timeout=CONNECT_WITHIN, set_as_default=False)
    except ValueError as error:
        advice = "write it as tcp://HOST:PORT"
        raise InputError(f"'{address}' is not a scheduler's address ({error}); {advice}") from None
    except OSError:
        raise BrokerError(f"no Dask scheduler answers at {address}") from None
    with client:
        try:
            yield client.get_executor(pure=False)
        except (CancelledError, distributed.KilledWorker):
            raise GdaError(f"the cluster at {address} stopped, or its workers keep dying") from None
