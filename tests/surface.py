"""What users can call. Before a release: python tests/surface.py > tests/fixtures/surface.txt"""

import inspect
from typing import get_args

import click

import ldpt
from ldpt.cli import main


def commands(command=main, name="ldpt"):
    """Each command and group, by its full name."""
    yield name, command
    for child in command.list_commands(None) if isinstance(command, click.Group) else ():
        yield from commands(command.get_command(None, child), f"{name} {child}")


def surface():
    """For each public name: what a caller may use, and what a caller must give."""
    found = {name: _of_command(command) for name, command in commands()}
    for module in (ldpt, ldpt.analysis, ldpt.nnjm):
        for name in module.__all__:
            value = getattr(module, name)
            if inspect.isclass(value):
                members = {*vars(value), *inspect.get_annotations(value)}
                found[f"{module.__name__}.{name}"] = sorted(m for m in members if m[0] != "_"), []
            elif callable(value):
                found[f"{module.__name__}.{name}"] = _of_function(value)
    return found


def _of_command(command):
    offered, required = [], []
    arguments_first = sorted(command.params, key=lambda p: isinstance(p, click.Option))
    for place, parameter in enumerate(arguments_first):
        if isinstance(parameter, click.Argument):
            names = [f"#{place}", *[f"#{place}..."] * (parameter.nargs == -1)]
        else:
            ending = "" if parameter.is_flag else "="
            names = [name + ending for name in (*parameter.opts, *parameter.secondary_opts)]
        choices = getattr(parameter.type, "choices", ())
        offered += [*names, *(names[-1] + choice for choice in choices)]
        required += names[:1] * parameter.required
    return offered, required


def _of_function(function):
    offered, required = [], []
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.kind == parameter.VAR_KEYWORD:
            (keywords,) = get_args(parameter.annotation)  # Unpack[a TypedDict]
            offered += keywords.__annotations__
        else:
            positional = parameter.kind != parameter.KEYWORD_ONLY
            offered += [parameter.name, *[f"{parameter.name}#{place}"] * positional]
            required += [parameter.name] * (parameter.default is parameter.empty)
    return offered, required


if __name__ == "__main__":
    for name, (offered, required) in surface().items():
        print(f"{name}:", *offered, "|", *required)
