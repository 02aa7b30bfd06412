import re
from typing import Any

import click

import ldpt
from ldpt.commands.lookup import printable
from ldpt.commands.shared import corpus_options, decoding_options, options


@click.command("explain")
@click.argument("text", nargs=-1, required=True)
@decoding_options.config
@click.option("-n", "--limit", default=3, metavar="N", help="Show this many rivals and sentences.")
@decoding_options.terms_and_memories
@corpus_options.protect
@decoding_options.own_teacher
@decoding_options.stack
@options.as_json
@options.threads
def command(text: tuple[str, ...], as_json: bool, **settings: Any) -> None:
    """Translate a TEXT, and show each phrase's origin, rivals and training sentences."""
    found = ldpt.explain(" ".join(text), **settings)
    if as_json:
        decoding_options.print_lines([found.write_json()])
        return
    rows = found.to_dicts()
    lines = [rows[0]["translation"] + _figures({"confidence": rows[0]["confidence"]})]
    for row in rows:
        figures = _figures({"p(e|f)": row["probability"], "P(D|e,f)": row["relevance"]})
        lines += ["", f"{row['source']} -> {row['target']}  [{row['origin']}]{figures}"]
        if rivals := [f"{r['target']}{_figures({'': r['probability']})}" for r in row["rivals"]]:
            lines.append(f"  rivals: {', '.join(rivals)}")
        lines += ("  {corpus} {line}: {source} -> {target}".format(**s) for s in row["sentences"])
    decoding_options.print_lines(printable(re.sub("[\xa0\u202f]", " ", line)) for line in lines)


def _figures(values: dict[str, float | None]) -> str:
    shown = [f"{name} {value:.2g}".strip() for name, value in values.items() if value is not None]
    return f" ({', '.join(shown)})" if shown else ""
