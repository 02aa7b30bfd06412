"""The options that give an in-domain sample in one language."""

from collections.abc import Callable
from typing import Any

import click

_HELP = {
    "source": "Source text of your domain, such as the document to translate.",
    "target": "Target text of your domain.",
}


def one_language(metavar: str = "FILE", **settings: Any) -> Callable[[Any], Any]:
    """--in-domain-source and --in-domain-target, with these settings of `click.option`."""

    def decorate(command: Any) -> Any:
        for side, text in reversed(_HELP.items()):
            option = click.option(f"--in-domain-{side}", metavar=metavar, help=text, **settings)
            command = option(command)
        return command

    return decorate
