"""The public names and flags are documented."""

import re
from pathlib import Path

import click

import ldpt
from ldpt.cli import main

ROOT = Path(__file__).resolve().parents[1]


def commands(command=main, name="ldpt"):
    """Each command and group, by its full name."""
    yield name, command
    for child in command.list_commands(None) if isinstance(command, click.Group) else ():
        yield from commands(command.get_command(None, child), f"{name} {child}")


def test_every_option_has_help_and_stands_in_its_command_s_section():
    _, shared, *sections = (ROOT / "docs/commands.md").read_text("utf-8").split("\n## ")
    missing = []
    for name, command in commands():
        word = name.split()[1:2]
        own = [text for text in sections if word and re.match(rf".*`{word[0]}[` ]", text)]
        assert command.help and len(own) == len(word), name
        mentioned = set(re.findall(r"--[\w-]+", " ".join([shared, *own])))
        missing += [
            f"{name} {option.opts[-1]}"
            for option in command.params
            if isinstance(option, click.Option)
            and not (option.help and mentioned & {*option.opts, *option.secondary_opts})
        ]
    assert missing == []


def test_the_manual_names_no_option_that_is_gone():
    options = (option for _, command in commands() for option in command.params)
    known = {name for option in options for name in (*option.opts, *option.secondary_opts)}
    text = (ROOT / "docs/commands.md").read_text("utf-8")
    assert set(re.findall(r"(?<!-)--\w[\w-]*", text)) - known == {"--help"}


def test_every_public_name_is_in_the_manual():
    text = "".join((ROOT / f"docs/{page}.md").read_text("utf-8") for page in ("api", "analysis"))
    names = [*ldpt.__all__, *ldpt.analysis.__all__, *(f"nnjm.{name}" for name in ldpt.nnjm.__all__)]
    documented = set(re.findall(r"`(?:ldpt\.)?([\w.]+)", text)) | {"nnjm"}
    assert set(names) - documented == set()
