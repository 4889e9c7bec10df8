"""Things by name, built in or plugged in: the one registry behind features and segmenters."""

import inspect
import logging
import sys
import sysconfig
import textwrap
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Generic, TypeVar

from iris_studio import __version__
from iris_studio.base.errors import StudioError
from iris_studio.base.keys import key

Loaded = TypeVar("Loaded")

_log = logging.getLogger(__name__)


class Registry(Generic[Loaded]):
    """Each module is imported when its name is first asked for, so a broken plug-in harms no other.

    Parameters
    ----------
    noun
        What the names stand for, in messages.
    group
        The entry-point group of the plug-ins.
    built_in
        `module:attribute` by name. A plug-in cannot replace one of these.
    prepare
        Checks what was imported, and makes it ready for use. Whatever it raises means that the plug-in is broken.
    """

    def __init__(self, noun: str, group: str, built_in: Mapping[str, str], prepare: Callable[[Any], Loaded]) -> None:
        self._noun, self._group, self._built_in, self._prepare = noun, group, built_in, prepare
        self._loaded: dict[str, tuple[Loaded, str]] = {}

    def names(self) -> list[str]:
        """Plug-ins come last, and are listed even if they are broken."""
        return [*self._built_in, *self._plug_ins]

    def load(self, name: str) -> Loaded:
        """Raises StudioError for an unknown name or a broken plug-in."""
        return (self._loaded.get(name) or self._import(name))[0]

    def code_key(self, name: str) -> str:
        """A key of the code as it was loaded. It changes with a plug-in's files, whatever its author remembers."""
        return (self._loaded.get(name) or self._import(name))[1]

    def forget(self) -> None:
        """Look for plug-ins anew."""
        self._loaded.clear()
        vars(self).pop("_plug_ins", None)

    @cached_property
    def _plug_ins(self) -> dict[str, str]:
        from importlib.metadata import entry_points

        found = {point.name: f"{point.module}:{point.attr or ''}" for point in entry_points(group=self._group)}
        return {name: found[name] for name in sorted(found) if name not in self._built_in}

    def _import(self, name: str) -> tuple[Loaded, str]:
        if target := self._built_in.get(name):
            return self._loaded.setdefault(name, (self._prepare(resolve_name(target)), __version__))
        if not (target := self._plug_ins.get(name)):
            raise StudioError(f"There is no {self._noun} “{name}”. Choose from: {', '.join(self.names())}.")
        try:
            loaded = self._prepare(resolve_name(target))
        except (Exception, SystemExit) as error:
            _log.info("%s cannot be loaded", name, exc_info=True)
            raise StudioError(f"The {self._noun} “{name}” ({target}) cannot be loaded ({one_line(error)}).") from error
        return self._loaded.setdefault(name, (loaded, key(__version__, target, _code(target.partition(":")[0]))))


def one_line(error: BaseException) -> str:
    return textwrap.shorten(f"{type(error).__name__}: {error}", 200)


def _code(module: str) -> list[object]:
    """The contents of the module's whole package, weights included, and of the author's own modules that it uses."""
    installed = [Path(sysconfig.get_path(kind)) for kind in ("stdlib", "purelib", "platlib")]
    files: set[Path] = set()
    seen, waiting = {__name__.partition(".")[0]}, [module.partition(".")[0]]
    while waiting:
        top = waiting.pop()
        if top in seen or not (found := sys.modules.get(top)):
            continue
        places = [Path(place) for place in getattr(found, "__path__", [getattr(found, "__file__", None)]) if place]
        library = not places or any(map(places[0].is_relative_to, installed))
        seen.add(top)
        if library and not f"{module}.".startswith(f"{top}."):
            continue
        files.update(file for place in places for file in (place, *place.rglob("*")) if file.is_file())
        parts = [part for name, part in list(sys.modules.items()) if f"{name}.".startswith(f"{top}.")]
        used = (inspect.getmodule(value) for part in parts for value in list(vars(part).values()))
        waiting += {each.__name__.partition(".")[0] for each in used if each}
    return [key(file.read_bytes()) for file in sorted(files) if "__pycache__" not in file.parts]
