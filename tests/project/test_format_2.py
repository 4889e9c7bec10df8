"""A project saved by version 2.0.0 opens whole. That version wrote the files in format-2/, so never write them anew.

The JSON is `plain` of the project in memory, before anything was read back.
"""

import hashlib
import json
import shutil
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path

import numpy as np
import pytest

import iris_studio as studio
from tests.project.handling import journal_of, whole


def plain(value):
    """As JSON would hold it, with masks as digests of their pixels."""
    if isinstance(value, studio.Mask):
        return hashlib.sha256(value.pixels().tobytes()).hexdigest()[:12]
    if isinstance(value, np.ndarray):
        return value.tolist()
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, Mapping):
        return {str(key): plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple | frozenset):
        return [plain(each) for each in (sorted(value) if isinstance(value, frozenset) else value)]
    return value


@pytest.fixture
def path(tmp_path):
    return Path(shutil.copytree(Path(__file__).with_name("format-2"), tmp_path / "old"), "project.h5")


def test_a_project_with_the_journal_of_a_crash_opens_whole(path):
    expected = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
    assert journal_of(path).exists()
    with studio.Project.open(path) as project:
        assert plain(whole(project)) == expected
        assert not project.notices
        assert [project.pixels(image).shape for image in range(len(project))] == [(56, 64)] * 6
        assert studio.verify(project, scores="network").rates.eer == pytest.approx(1 / 3)
    assert plain(whole(studio.Project.open(path, write=False))) == expected


def test_what_was_removed_comes_back(path):
    with studio.Project.open(path) as project:
        studio.restore_removed(project)
        assert project.entry("removed", 0).pupil == studio.Ellipse.circle(32, 28, 8)
