"""Running the service: in this process, or in several that share its socket."""

import multiprocessing
import os
import signal
import socket
import tempfile
import threading
import traceback
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from multiprocessing.connection import wait

import uvicorn
from msgspec import Struct

from rulelang import limits
from rulelang.diagnostics import Refused
from rulelang.service.catalog import Catalog
from rulelang.service.connections import LimitedProtocol
from rulelang.service.decision_log import DecisionLog
from rulelang.web.guard import Guard

_POLL_SECONDS = 0.25


class Setup(Struct, frozen=True):
    """All that a worker needs. `tell` writes a line for whoever runs the service."""

    catalog: Catalog
    listener: socket.socket
    guard: Guard
    log: str | None
    tell: Callable[[str], None]


def serve(setup: Setup, workers: int) -> None:
    """Answer until SIGTERM or Ctrl-C, and then finish the requests in hand. Raises Refused."""
    if workers == 1:
        return _work(setup)
    context = multiprocessing.get_context("spawn")
    processes = [context.Process(target=_work, args=(setup, number == 0)) for number in range(workers)]
    _interrupt_on_sigterm()
    with tempfile.TemporaryDirectory(prefix="rulelang-") as counts, ExitStack() as running:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = counts
        with suppress(KeyboardInterrupt), setup.listener:
            for process in processes:
                process.start()
                running.callback(process.join)
            setup.listener.close()
            wait([process.sentinel for process in processes])
        failed = any(process.exitcode for process in processes)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
        for process in filter(lambda each: each.pid, processes):
            process.terminate()
    if failed:
        raise Refused("a worker ended without being asked to, so the service has stopped")
    return None


def _interrupt_on_sigterm() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)


@limits.deep_recursion()
def _work(setup: Setup, tells: bool = True) -> None:
    # prometheus-client looks for PROMETHEUS_MULTIPROC_DIR as it is imported.
    from rulelang.service.app import Service

    _interrupt_on_sigterm()  # uvicorn raises the signal again once it has finished
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        log = stack.enter_context(closing(DecisionLog(setup.log))) if setup.log else None
        service = stack.enter_context(closing(Service(setup.catalog, setup.guard, log)))
        config = uvicorn.Config(
            service,
            http=LimitedProtocol,
            ws="none",
            lifespan="off",
            interface="asgi3",
            log_level="error",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            date_header=False,
            timeout_keep_alive=limits.CONNECTION_SECONDS,
        )
        server = uvicorn.Server(config)
        tell = setup.tell if tells else lambda _: None
        stack.callback((ended := threading.Event()).set)
        threading.Thread(target=_watch, args=(setup.catalog, server, tell, ended), daemon=True).start()
        server.run([setup.listener])


def _watch(
    catalog: Catalog, server: uvicorn.Server, tell: Callable[[str], None], ended: threading.Event
) -> None:
    """Take up changed files, and end a worker whose parent was killed."""
    parent = multiprocessing.parent_process()
    while not ended.wait(_POLL_SECONDS):
        if parent and not parent.is_alive():
            server.should_exit = True
        try:
            catalog.refresh(tell)
        except Exception:  # a fault of ours must not end the reloading of later versions
            traceback.print_exc()
            ended.wait(limits.REQUEST_SECONDS)
