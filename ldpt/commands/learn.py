import click

import ldpt
from ldpt.commands.shared import decoding_options, options
from ldpt.runtime.errors import SettingsError


@click.command("learn")
@click.argument("model")
@click.argument("corpora", metavar="[CORPUS]...", nargs=-1)
@options.languages
@click.option("--list", "lists", is_flag=True, help="Print the corrections as JSON lines.")
@click.option(
    "--forget",
    type=int,
    multiple=True,
    metavar="N",
    help="Take back the correction of this number.",
)
def command(
    model: str,
    corpora: tuple[str, ...],
    source: str | None,
    target: str | None,
    lists: bool,
    forget: tuple[int, ...],
) -> None:
    """Teach a model corrections, which count from the next translation on.

    MODEL is a model's or an export's folder, or an ini of one.
    """
    if bool(corpora) + lists + bool(forget) != 1:
        raise SettingsError("give either a CORPUS to learn, --list or --forget")
    if corpora:
        ldpt.learn(model, list(corpora), source=source, target=target)
    elif forget:
        ldpt.forget(model, forget)
    else:
        decoding_options.print_lines(ldpt.corrections(model).write_ndjson().split("\n")[:-1])
