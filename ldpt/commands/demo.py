"""The command `ldpt demo`."""

from typing import Any

import click

import ldpt
from ldpt.commands.lookup import show_translations
from ldpt.commands.shared.options import force, threads


@click.command("demo")
@click.option("-o", "--output", default="demo", metavar="DIR", help="The folder to write.")
@force
@click.option("--no-nnjm", is_flag=True, help="Skip the neural fusion, even if torch is installed.")
@threads
def command(**options: Any) -> None:
    """Adapt a small model-written corpus, and show a word changing its sense."""
    from ldpt.api.demo import WORD

    found = ldpt.lookup(ldpt.demo(**options), WORD, limit=3)
    before, after = (
        found["target"][found[p].arg_max() or 0] for p in ("base_p_e_given_f", "p_e_given_f")
    )
    click.echo(f'\nThe likeliest translation of "{WORD}" moved from "{before}" to "{after}":\n')
    show_translations(found)
