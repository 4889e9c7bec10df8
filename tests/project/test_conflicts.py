"""Two copies of a project, or two writers: both sides are kept, and the user is told."""

import errno
import os
import shutil
import subprocess
import sys

import pytest

from iris_studio.project.project import Project
from tests.project.handling import edit, journal_of, whole


def edited(path):
    return sorted(Project.open(path, write=False).layers["rough edited"].entries)


@pytest.fixture
def elsewhere(small_path, tmp_path_factory):
    """The same project on a colleague's machine."""
    with Project.open(shutil.copy(small_path, tmp_path_factory.mktemp("elsewhere"))) as project:
        yield project


@pytest.mark.parametrize("in_place", [False, True])
@pytest.mark.parametrize("next_step", [Project.save, lambda project: edit(project, 3)])
def test_a_file_that_a_sync_tool_replaced_is_not_overwritten(small, small_path, elsewhere, in_place, next_step):
    edit(small, 1)
    edit(elsewhere, 2)
    elsewhere.save()
    if not in_place:
        small_path.unlink()
    small_path.write_bytes(elsewhere.path.read_bytes())
    next_step(small)
    edit(small, 3)
    small.close()
    assert (edited(small_path), edited(small.path)) == ([2], [1, 3])
    assert small.path.name in small.notices[0]
    assert not Project.open(small_path, write=False).notices
    assert Project.open(small.path, write=False).pixels(17).size


def test_the_same_contents_put_back_are_no_conflict(small, small_path):
    edit(small)
    data = small_path.read_bytes()
    small_path.unlink()
    small_path.write_bytes(data)
    small.save()
    assert (small.path, small.notices, edited(small_path)) == (small_path, [], [1])


def test_a_deleted_journal_loses_nothing(small):
    edit(small, 1)
    journal_of(small.path).unlink()
    edit(small, 2)
    assert edited(small.path) == [1, 2]


@pytest.mark.parametrize("own_edits", [1, 3])
def test_another_copys_journal_is_neither_spliced_in_nor_deleted(small, small_path, elsewhere, own_edits):
    for _ in range(own_edits):
        edit(small, 1)
    small.close()
    edit(elsewhere, 2)
    edit(elsewhere, 4)
    shutil.copy(journal_of(elsewhere.path), journal_of(small_path))
    with Project.open(small_path) as project:
        assert whole(project) == whole(small)
        (recovered,) = small_path.parent.glob("*(recovered *).h5")
        assert recovered.name in project.notices[0]
    assert edited(recovered) == [1, 2, 4]


def test_deleting_the_lock_file_lets_no_second_writer_in(small):
    small.path.with_name("small.h5.lock").unlink()
    assert "another window" in Project.open(small.path).read_only


def test_a_second_writer_that_no_lock_stops_loses_nothing(small, small_path, tmp_path_factory, monkeypatch):
    edit(small, 1)
    small_path.with_name("small.h5.lock").unlink()
    monkeypatch.setenv("IRIS_STUDIO_HOME", str(tmp_path_factory.mktemp("other machine")))
    with Project.open(small_path) as second:
        edit(second, 2)
        edit(small, 3)
        edit(second, 4)
    small.close()
    assert (edited(small_path), edited(small.path)) == ([1, 2, 4], [1, 3])


@pytest.mark.skipif(os.name != "posix", reason="needs fcntl")
def test_a_share_without_locks_works_for_one_writer_and_outlives_a_crash(small_path, monkeypatch):
    import fcntl

    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    crash = (
        "import fcntl, os, sys, iris_studio\n"
        f"def refuse(*_): raise OSError({errno.ENOLCK}, '')\n"
        "fcntl.flock = refuse\n"
        "project = iris_studio.Project.open(sys.argv[1])\n"
        "os._exit(bool(project.read_only))"
    )
    subprocess.run([sys.executable, "-c", crash, small_path], check=True)
    monkeypatch.setattr(fcntl, "flock", refuse)
    with Project.open(small_path) as project:
        edit(project)
        assert "another window" in Project.open(small_path).read_only
    with Project.open(small_path) as project:
        edit(project, 2)
    assert edited(small_path) == [1, 2]
