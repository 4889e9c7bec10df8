"""What the window remembers between starts. Nothing here is part of a project."""

import json
from contextlib import suppress
from typing import Any

from PySide6.QtCore import QSettings

from iris_studio.base.folders import user_folder


def recall(key: str, default: Any = None) -> Any:
    with suppress(OSError, TypeError, ValueError):
        return json.loads(str(_settings().value(key)))
    return default


def remember(key: str, value: Any) -> None:
    with suppress(OSError):
        _settings().setValue(key, json.dumps(value))


def _settings() -> QSettings:
    return QSettings(str(user_folder("settings") / "window.ini"), QSettings.Format.IniFormat)
