"""Options of the commands that decode."""

import sys
from collections.abc import Iterable

import click

from ldpt.commands.shared.options import together
from ldpt.decode import settings

config = click.option(
    "-f", "--config", required=True, metavar="INI", help="A moses.ini, or a folder with one."
)
stack = click.option(
    "--stack",
    default=settings.STACK,
    metavar="N",
    help="Hypotheses in a stack, and the pop limit of cube pruning.",
)
raw = click.option(
    "--raw/--no-raw",
    default=None,
    help="Treat the text as the model's raw corpus was.  [default: for a model that was made so]",
)
moses = click.option(
    "--moses", metavar="PATH", help="Decode with this Moses program, or its folder."
)
terms_and_memories = together(
    click.option(
        "--glossary",
        multiple=True,
        metavar="FILE",
        help="Force the terms of a CSV, TSV or TBX file.",
    ),
    click.option(
        "--tm", multiple=True, metavar="CORPUS", help="Also reuse the translations of this corpus."
    ),
    click.option(
        "--no-tm", is_flag=True, help="Do not reuse the translations of the model's seed."
    ),
)
own_teacher = together(
    click.option("--no-teacher", is_flag=True, help="Translate without the model's teacher."),
    click.option(
        "--teacher",
        metavar="MODEL",
        help="The teacher's folder if it moved, or its name to download.",
    ),
)
new_teacher = together(
    click.option(
        "--teacher",
        metavar="MODEL",
        help="Join the tables with a pretrained translator: a folder, or a name on Hugging Face.",
    ),
    click.option(
        "--dev-drafts",
        metavar="FILE",
        help="Any translator's drafts of the dev set, line for line, to learn to use such.",
    ),
)
tuning = together(
    click.option("--rounds", default=settings.ROUNDS, metavar="N", help="The most rounds of MIRA."),
    stack,
    moses,
)


def print_lines(lines: Iterable[str]) -> None:
    """As UTF-8, whatever the locale."""
    sys.stdout.buffer.writelines(f"{line}\n".encode() for line in lines)
    sys.stdout.buffer.flush()
