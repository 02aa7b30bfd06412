"""Ways to disturb a run at a chosen step, and to compare what it leaves."""

import logging
import os
import re
import signal
import sys
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path

import ldpt
import ldpt.tables.train.index
from ldpt.runtime.progress import log

PARTITION = 4_000  # small enough for the tiny corpus to have several


def adapt(corpora, output, **settings):
    """Adapt with all stages, and return the model's `contents`."""
    settings = {"source": "es", "target": "en", "iterations": 2, "lm_order": 2} | settings
    usual, ldpt.tables.train.index.LARGEST_PARTITION = (
        ldpt.tables.train.index.LARGEST_PARTITION,
        PARTITION,
    )
    try:
        ldpt.adapt(corpora / "mix", in_domain=corpora / "seed", output=output, **settings)
    finally:
        ldpt.tables.train.index.LARGEST_PARTITION = usual
    return contents(output)


def contents(model):
    """A digest of each file, hidden ones too, but for the model's place and the times it took."""
    place, varying = (
        bytes(Path(model).resolve()),
        re.compile(rb'"seconds": \{[^}]*|\n  "crc32": .*'),
    )
    return {
        str(path.relative_to(model)): sha256(
            varying.sub(b"", path.read_bytes().replace(place, b""))
        ).hexdigest()
        for path in Path(model).rglob("*")
        if path.is_file()
    }


@contextmanager
def at_step(step=None, action=None):
    """Call `action` as that step starts. Yields the list of the steps that have started."""
    started, level = [], log.level

    class Watcher(logging.Handler):
        def emit(self, record):
            if hasattr(record, "step") and record.seconds is None:
                started.append(record.step)
                if record.step == step:
                    action()

    handlers, log.handlers = log.handlers, [Watcher()]
    log.setLevel(logging.DEBUG)
    try:
        yield started
    finally:
        log.handlers = handlers
        log.setLevel(level)


def die_before_renaming(chosen=lambda _new_name: True):
    """From now on, kill -9 this process when it has written a file but not yet put it in place."""

    def watch(event, arguments):
        if event == "os.rename":
            name = Path(arguments[1])
            if chosen(name) and "__pycache__" not in name.parts:
                os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(watch)


def adapt_and_die_in(step, corpora, output):
    with at_step(step, die_before_renaming):
        adapt(corpora, output, force=True)


def adapt_and_die_replacing(corpora, output):
    die_before_renaming(lambda new_name: new_name == output)
    adapt(corpora, output, force=True)


def adapt_and_wait_in(step, meeting, corpora, output):
    with at_step(step, lambda: (meeting.wait(300), meeting.wait(300))):
        adapt(corpora, output)
