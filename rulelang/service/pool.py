"""Processes for large and slow requests. Unlike a thread, one that passes the time limit can be killed."""

import asyncio
import multiprocessing
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection

from rulelang import limits
from rulelang.service.decisions import Answer, Question, decide
from rulelang.service.problems import Problem
from rulelang.service.versions import Version

MOST_PROCESSES = 8


class _Process:
    """A process that answers one question at a time. It keeps the latest version of each rules file."""

    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_answer_all, args=(theirs,), daemon=True)
        self._process.start()
        self._known: dict[str, str] = {}
        theirs.close()

    def ask(self, version: Version, question: Question) -> Answer | Problem:
        """Raises TimeoutError; or OSError or EOFError if the process has died."""
        if self._known.get(version.name) != version.id:  # loading the rules is not the request's time
            self._pipe.send(version)
            self._known[version.name] = self._pipe.recv()
        self._pipe.send((version.name, question))
        if not self._pipe.poll(limits.REQUEST_SECONDS):
            raise TimeoutError
        answer: Answer | Problem = self._pipe.recv()
        return answer

    def kill(self) -> None:
        self._process.kill()
        self._process.join()
        self._pipe.close()


@limits.deep_recursion()
def _answer_all(pipe: Connection) -> None:
    # A signal to the whole group must let the request in hand finish. The end of the pipe ends this process.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(5)  # quick requests go first
    versions: dict[str, Version] = {}
    with suppress(EOFError, OSError):
        while True:
            if isinstance(message := pipe.recv(), Version):
                versions[message.name] = message
                pipe.send(message.id)
                continue
            try:
                pipe.send(decide(versions[message[0]], message[1]))
            except Problem as problem:
                pipe.send(problem)


class Pool:
    """Up to MOST_PROCESSES, which start when they are first needed."""

    def __init__(self) -> None:
        self._idle: list[_Process] = []
        self._threads = ThreadPoolExecutor(MOST_PROCESSES)
        self._free = asyncio.Semaphore(MOST_PROCESSES)

    async def decide(self, version: Version, question: Question) -> Answer:
        """Raises Problem."""
        try:
            await asyncio.wait_for(self._free.acquire(), limits.REQUEST_SECONDS)
        except TimeoutError:
            message = f"{MOST_PROCESSES} large or slow requests are in hand; try again"
            raise Problem(503, message, {"Retry-After": "1"}) from None
        try:
            return await asyncio.wrap_future(self._threads.submit(self._ask, version, question))
        finally:
            self._free.release()

    def _ask(self, version: Version, question: Question) -> Answer:
        try:
            process = self._idle.pop()
        except IndexError:
            process = _Process()
        try:
            answer = process.ask(version, question)
        except TimeoutError:
            process.kill()
            message = f"the request passed the limit of {limits.REQUEST_SECONDS:g} seconds"
            raise Problem(503, f"{message}; send fewer records at a time") from None
        except (OSError, EOFError):
            process.kill()
            raise Problem(500, "the process that was deciding this request ended") from None
        self._idle.append(process)
        if isinstance(answer, Problem):
            raise answer
        return answer

    def close(self) -> None:
        self._threads.shutdown()
        while self._idle:
            self._idle.pop().kill()
