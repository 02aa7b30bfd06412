"""Progress bars and messages, all on stderr.

Messages go through the `ldpt` logger: the command line shows them, and a program that uses the
API sees warnings only, unless it configures logging. Bars appear only on a terminal.
"""

import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ldpt.runtime.timings import timed_stage

log = logging.getLogger("ldpt")
_shown: list[str] = []  # one bar at a time


class _Console(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        # Looked up each time: a live bar replaces sys.stderr in order to stay below the messages.
        print(prefix + record.getMessage(), file=sys.stderr, flush=True)


def show_messages(*, quiet: bool = False) -> None:
    """Print ldpt's messages on stderr; with `quiet`, its warnings only."""
    log.handlers[:] = [_Console()]
    log.setLevel(logging.WARNING if quiet else logging.INFO)


@contextmanager
def bar(label: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Show a bar while the block runs. Call the value with the amount of work just finished."""
    in_front = threading.current_thread() is threading.main_thread() and not _shown
    if not (in_front and sys.stderr.isatty() and log.isEnabledFor(logging.INFO)):
        with timed_stage(label):
            yield lambda _amount: None
        return

    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
    )
    console = Console(stderr=True)
    with progress.Progress(*columns, console=console, transient=True, redirect_stdout=False) as ui:
        task = ui.add_task(label, total=total)
        _shown.append(label)
        try:
            with timed_stage(label):
                yield lambda amount: ui.advance(task, amount)
        finally:
            _shown.pop()
