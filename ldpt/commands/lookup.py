"""The command `ldpt lookup`."""

from typing import TYPE_CHECKING

import click

import ldpt
from ldpt.commands.shared.options import as_json
from ldpt.runtime.progress import log

if TYPE_CHECKING:
    import polars as pl


@click.command("lookup")
@click.argument("model")
@click.argument("phrase", nargs=-1, required=True)
@click.option("-n", "--limit", default=10, metavar="N", help="Show this many translations.")
@as_json
def command(model: str, phrase: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Show the translations of a PHRASE before and after adaptation, with their relevance."""
    found = ldpt.lookup(model, " ".join(phrase), limit=limit)
    if found.is_empty():
        log.warning("The table has no entry for %r. Try a part of it.", " ".join(phrase))
    if as_json:
        click.echo(found.write_json())
    elif len(found):
        show_translations(found)


def show_translations(found: "pl.DataFrame") -> None:
    """Print the result of `ldpt.lookup` as a table."""
    from rich.cells import cell_len, set_cell_size

    if "base_p_e_given_f" in found.columns:
        titles = {"base_p_e_given_f": "before", "p_e_given_f": "after", "relevance": "relevance"}
        titles |= {"base_count_fe": "count", "count_fe": "weighted"}
    else:
        titles = {"p_e_given_f": "p(e|f)", "p_f_given_e": "p(f|e)", "count_fe": "count"}
        titles |= {name: name for name in found.columns if name.startswith("score_")}
    names = [name for name in titles if name in found.columns]
    rows = [[found["source"][0] + " ->", *(titles[name] for name in names)]]
    for target, *numbers in found.select("target", *names).iter_rows():
        rows.append([f"  {target}", *map(_number, names, numbers)])
    texts = [printable(row[0]) for row in rows]
    width = max(map(cell_len, texts))
    for text, row in zip(texts, rows, strict=True):
        click.echo(set_cell_size(text, width) + "".join(f"{cell:>11}" for cell in row[1:]))


def printable(text: str) -> str:
    """Corpus text for a terminal, which must not obey its control characters."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def _number(column: str, value: float | None) -> str:
    if value is None:
        return "-"
    if "count" in column:
        return f"{value:.1g}" if value < 0.1 else f"{value:,.1f}".removesuffix(".0")
    return f"{value:.1e}" if 0 < value < 0.0005 else f"{value:.3f}"
