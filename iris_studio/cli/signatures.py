"""A function with annotated parameters as a Click command. Typer does the same, but takes ten times as long to load."""

import inspect
from collections.abc import Callable
from enum import Enum
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, get_args, get_origin

import click


class Option:
    """Marks a parameter as an option. Unless `names` are given, it is named after the parameter."""

    def __init__(self, *names: str, metavar: str | None = None, help: str | None = None) -> None:
        self.names, self.metavar, self.help = names, metavar, help


class Argument(Option):
    """Marks a parameter as one that is given by its position."""


def command(function: Callable[..., None], name: str | None = None, *, hidden: bool = False) -> click.Command:
    """Each parameter must be `Annotated` with its type and an `Option` or an `Argument`. The docstring is the help."""
    parameters = [_parameter(each) for each in inspect.signature(function, eval_str=True).parameters.values()]
    return click.Command(name, callback=function, params=parameters, help=inspect.getdoc(function), hidden=hidden)


def _parameter(parameter: inspect.Parameter) -> click.Parameter:
    kind, mark = get_args(parameter.annotation)
    if get_origin(kind) is UnionType:
        (kind,) = set(get_args(kind)) - {NoneType}
    several, required = get_origin(kind) is list, parameter.default is parameter.empty
    settings: dict[str, Any] = {"metavar": mark.metavar, "help": mark.help, "required": required}
    settings["type"] = _type(get_args(kind)[0] if several else kind)
    if several:
        settings["callback"] = lambda context, own, values: list(values) or None
    elif not required:
        settings["default"] = parameter.default
    if isinstance(mark, Argument):
        return click.Argument([parameter.name], nargs=-1 if several else 1, **settings)
    names = mark.names or [f"--{parameter.name.replace('_', '-')}"]
    flag = kind is bool
    return click.Option(
        [*names, parameter.name], multiple=several, is_flag=flag or None, show_default=not flag, **settings
    )


def _type(kind: Any) -> Any:
    if kind is Path:
        return click.Path(readable=False, path_type=Path)
    if get_origin(kind) is tuple:
        return get_args(kind)
    return click.Choice(kind, case_sensitive=False) if issubclass(kind, Enum) else kind
