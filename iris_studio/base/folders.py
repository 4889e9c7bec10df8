"""The user's own folders for the cache, the demo, the settings and the log."""

import os
from pathlib import Path
from typing import Literal


def user_folder(purpose: Literal["cache", "data", "settings", "log"]) -> Path:
    """The folder, made so that only the user can read it. IRIS_STUDIO_HOME moves them all."""
    import platformdirs

    standard = {
        "cache": platformdirs.user_cache_path,
        "data": platformdirs.user_data_path,
        "settings": platformdirs.user_config_path,
        "log": platformdirs.user_log_path,
    }
    home = os.environ.get("IRIS_STUDIO_HOME")
    folder = Path(home, purpose) if home else standard[purpose]("iris-studio", appauthor=False)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
