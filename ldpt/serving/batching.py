"""One translator for many clients: requests wait in line, and are translated together."""

import asyncio
import time
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from typing import NamedTuple, Protocol

from starlette.exceptions import HTTPException

MAX_WAITING_REQUESTS = 256
MAX_WAITING_CHARACTERS = 100_000
_BATCH_CHARACTERS = 5_000  # a larger batch is hardly faster, and keeps its first client waiting
_LONGEST_PAUSE = 0.05  # seconds


class ServedTranslator(Protocol):
    """What the server needs of `ldpt.Translator`."""

    @property
    def languages(self) -> tuple[str, str]: ...

    def translate(self, sentences: Iterable[str]) -> list[str]: ...

    def learn(self, source: str, target: str, /) -> object: ...


class _Ticket(NamedTuple):
    texts: list[str]
    is_correction: bool  # `texts` are then a source and its translation
    size: int  # in characters
    answer: asyncio.Future[list[str]]


class Batcher:
    """Queues requests for a translator. A correction counts for all that arrive after it.

    Call it from one event loop. It calls the translator on one other thread at a time.
    """

    def __init__(self, translator: ServedTranslator) -> None:
        self._translator, self._waiting = translator, deque[_Ticket]()
        self._arrived = asyncio.Event()
        self._worker: asyncio.Task[None] | None = None

    async def translate(self, texts: list[str]) -> list[str]:
        return await self._queued(texts, is_correction=False)

    async def learn(self, source: str, target: str) -> None:
        await self._queued([source, target], is_correction=True)

    def _queued(self, texts: list[str], *, is_correction: bool) -> asyncio.Future[list[str]]:
        size = sum(map(len, texts))
        is_full = size + sum(ticket.size for ticket in self._waiting) > MAX_WAITING_CHARACTERS
        if is_full or len(self._waiting) >= MAX_WAITING_REQUESTS:
            raise HTTPException(429, "Too many requests are waiting.", {"Retry-After": "1"})
        self._waiting.append(ticket := _Ticket(texts, is_correction, size, asyncio.Future()))
        self._arrived.set()
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        return ticket.answer

    async def _work(self) -> None:
        while self._waiting:
            batch, size, started = list[_Ticket](), 0, time.perf_counter()
            while self._waiting and size < _BATCH_CHARACTERS:
                batch.append(self._waiting.popleft())
                size += batch[-1].size
            # All of a batch are still unanswered, so its corrections may as well come first.
            for ticket in batch:
                if ticket.is_correction:
                    await self._answer([ticket])
            if others := [ticket for ticket in batch if not ticket.is_correction]:
                await self._answer(others)
            if size < _BATCH_CHARACTERS:
                await self._pause(len(batch), (time.perf_counter() - started) / 4)

    async def _pause(self, clients: int, seconds: float) -> None:
        """Let the clients that were just answered ask again, or the next batch would lack them."""
        expected = len(self._waiting) + clients
        with suppress(TimeoutError):
            async with asyncio.timeout(min(seconds, _LONGEST_PAUSE)):
                while len(self._waiting) < expected:
                    self._arrived.clear()
                    await self._arrived.wait()

    async def _answer(self, tickets: list[_Ticket]) -> None:
        """After a fault each half is tried on its own, so that only the request at fault fails."""
        try:
            answers = await asyncio.to_thread(self._results, tickets)
        except Exception as error:
            if len(tickets) > 1:
                await self._answer(tickets[: len(tickets) // 2])
                await self._answer(tickets[len(tickets) // 2 :])
            elif not tickets[0].answer.done():
                tickets[0].answer.set_exception(error)
            return
        for ticket, answer in zip(tickets, answers, strict=True):
            if not ticket.answer.done():  # it is cancelled if the server has stopped waiting
                ticket.answer.set_result(answer)

    def _results(self, tickets: list[_Ticket]) -> list[list[str]]:
        texts = [text for ticket in tickets for text in ticket.texts]
        try:
            if tickets[0].is_correction:
                self._translator.learn(*texts)
                return [[]]
            pairs = iter(list(zip(texts, self._translator.translate(texts), strict=True)))
        except Exception:
            raise
        except BaseException as panic:  # that of polars is no Exception, and would end the worker
            raise RuntimeError(type(panic).__name__) from panic
        return [[found for _, found in islice(pairs, len(ticket.texts))] for ticket in tickets]
