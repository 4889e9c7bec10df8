"""The report's folder. A list of the files written lets a later run replace its own, and only those."""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from iris_studio.base.errors import StudioError, WouldOverwrite
from iris_studio.project.store.disk import replacing

REPORT, PLAN, RESULTS = "report.html", "plan.json", "results.json"
_MANIFEST = ".iris-studio-report.json"
_PART = re.compile(r"(figures|tables)/[a-z0-9-]+\.[a-z]{3}")


def check_destination(
    out: Path, projects: Collection[str], *, overwrite: bool = False, names: Iterable[str] = (REPORT, RESULTS)
) -> None:
    """Raise StudioError unless a report on the projects with these ids can go there. Worth asking before a long run."""
    nearest = next(folder for folder in (out, *out.absolute().parents) if folder.exists())
    if not nearest.is_dir():
        raise StudioError(f"{nearest} is a file, and the report needs a folder.")
    if not os.access(nearest, os.W_OK):
        raise StudioError(f"{nearest}: this folder cannot be written to.")
    own = _written(out, projects)
    for name in () if overwrite else names:
        if (out / name).exists() and _digest_of(out / name) not in own.get(name, ()):
            raise WouldOverwrite(
                f"{out / name} exists, and is not an unchanged part of a report on the same projects. "
                "Choose another folder, or ask to overwrite it."
            )


def write_files(out: Path, files: Mapping[str, bytes], projects: Collection[str], *, overwrite: bool) -> None:
    """Nothing is written unless all can be. Parts of the last report that this one supersedes are removed."""
    changed = {name: data for name, data in files.items() if _digest_of(out / name) != _digest(data)}
    check_destination(out, projects, overwrite=overwrite, names=changed)
    before = {
        name: [digest]
        for name, digests in _written(out, projects).items()
        if (name in files or _PART.fullmatch(name)) and (digest := _digest_of(out / name)) in digests
    }
    kinds = {Path(name).suffix for name in files}
    # Files in other formats stay for as long as the numbers are the same.
    superseded = [name for name in before if name not in files and (RESULTS in changed or Path(name).suffix in kinds)]
    # Old and new are both listed first, so that a run that stops halfway can be repeated.
    listed = before | {name: [*before.get(name, ()), _digest(data)] for name, data in files.items()}
    manifest = json.dumps({"projects": sorted(projects), "files": listed}).encode()
    try:
        for name, data in ({_MANIFEST: manifest} | changed).items():
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            with replacing(out / name) as file:
                file.write(data)
        for name in superseded:
            (out / name).unlink()
    except OSError as error:
        raise StudioError(f"{error.filename or out}: cannot be written ({error.strerror}).") from error


def _written(out: Path, projects: Collection[str]) -> dict[str, list]:
    """The digests of each file of a report on these projects, or on some of them."""
    try:
        manifest = json.loads((out / _MANIFEST).read_bytes())
        files = {name: [*map(str, digests)] for name, digests in manifest["files"].items()}
        return files if set(manifest["projects"]) <= set(projects) else {}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return {}


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _digest_of(path: Path) -> str | None:
    return _digest(path.read_bytes()) if path.is_file() else None
