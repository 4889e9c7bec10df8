"""Nothing is lost: not to a crash, a full disk, a second window or a damaged file."""

import os
import random
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from iris_studio.base.errors import StudioError
from iris_studio.formats.identity_types import Identity, IdentityRule
from iris_studio.geometry.masks import Mask
from iris_studio.geometry.raster import ring_less_lids
from iris_studio.geometry.segmentation import Failure
from iris_studio.project.changes import Change
from iris_studio.project.demo import generate_project
from iris_studio.project.housekeeping import set_role
from iris_studio.project.layers import Layer, Role, Verdict
from iris_studio.project.project import Project, ReadOnly
from iris_studio.project.provenance import Provenance, Way
from iris_studio.project.store import cache, disk, hdf5, layout
from iris_studio.project.store.columns import EntryTable, PackedEntries, pack
from iris_studio.project.store.damage import Deflated
from iris_studio.project.undo import UndoHistory
from tests.project.handling import crashed_copy, edit, journal_of, whole
from tests.strategies import SHAPE, segmentations

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork, links or resource limits")


@posix_only
def test_200_kills_lose_no_finished_edit(small_path):
    command = [sys.executable, "-m", "tests.project.killer", small_path, "200"]
    result = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[2])
    assert result.returncode == 0, result.stderr
    during_save, during_edits = map(int, result.stdout.split())
    assert min(during_save, during_edits) >= 5


@given(st.lists(segmentations, max_size=4))
def test_every_kind_of_entry_survives_packing(shapes):
    entries = [Failure("żółć <b>"), Failure("", Mask.of(np.eye(*SHAPE, dtype=bool)))]
    for shape in shapes:
        masked = replace(shape, region=Mask.of(ring_less_lids(shape, SHAPE)), noise=entries[1].region, confidence=0.25)
        entries += [shape, masked, masked.edited(limbus=shape.limbus.scaled(1.1), origin=shape.pupil.centre)]
    assert list(PackedEntries(EntryTable(pack(enumerate(entries)), len(entries))).values()) == entries


def test_the_journal_and_the_file_each_hold_everything(small, tmp_path_factory):
    edit(small)
    edit(small, factor=0.8)
    verdicts, identities = {2: Verdict("flagged", "=1+1 ☃")}, {3: Identity("名", "L"), 4: None}
    small.apply(Change("x", "rough edited", verdicts=verdicts, exclusions={2: True}, identities=identities))
    small.apply(Change("x", identity_rule=IdentityRule(pattern="(.)"), attributes={"visit": [1.0, None] * 9}))
    set_role(small, "rough edited", Role.GROUND_TRUTH)
    small.apply(Change(layers={"truth": None}))
    small.remember(settings={"a": [1]}, results={"b": {"eer": 0.5}})
    with Project.open(crashed_copy(small, tmp_path_factory.mktemp("x") / "crash")) as replayed:
        assert whole(replayed) == whole(small)
        assert replayed.read_only is None  # The copied lock file is stale.
    small.save()
    assert not journal_of(small.path).exists()
    assert whole(Project.open(small.path, write=False)) == whole(small)


def test_a_journal_that_the_file_holds_already_is_not_replayed(small):
    edit(small)
    lines = journal_of(small.path).read_bytes()
    small.close()
    journal_of(small.path).write_bytes(lines)
    assert len(Project.open(small.path, write=False).contents.history) == 1


def test_a_torn_journal_keeps_its_whole_lines(small, tmp_path_factory):
    edit(small, 1)
    edit(small, 2)
    path = crashed_copy(small, tmp_path_factory.mktemp("x") / "crash")
    journal_of(path).write_bytes(journal_of(path).read_bytes()[:-40])
    with Project.open(path) as project:
        edit(project, 3)
        assert list(Project.open(path, write=False).layers["rough edited"].entries) == [1, 3]
        assert not project.notices


def test_a_damaged_journal_is_reported_and_set_aside(small, tmp_path_factory):
    edit(small, 1)
    edit(small, 2)
    path = crashed_copy(small, tmp_path_factory.mktemp("x") / "crash")
    damaged = journal_of(path).read_bytes().replace(b"scale", b"scalp", 1)
    journal_of(path).write_bytes(damaged)
    with Project.open(path) as project:
        assert "damaged" in project.notices[0]
    assert [file.read_bytes() for file in path.parent.glob("*.unused")] == [damaged]
    (recovered,) = path.parent.glob("*(recovered *).h5")
    assert list(Project.open(recovered, write=False).layers["rough edited"].entries) == [2]


def test_a_second_writer_gets_a_read_only_view(small):
    edit(small)
    with Project.open(small.path) as second:
        assert "another window" in second.read_only
        assert "rough edited" in second.layers
        with pytest.raises(ReadOnly, match="another window"):
            edit(second)
        small.add_layer(Layer("more", Role.RESULT, "", dict(enumerate(small.entries("truth")))))
        assert np.array_equal(second.pixels(9), small.pixels(9))


def test_a_write_protected_folder_opens_read_only(small_path, monkeypatch):
    # Permissions do not bind the superuser, so the system's answer is put in by hand.
    monkeypatch.setattr(os, "access", lambda path, mode: path != small_path.parent)
    with Project.open(small_path) as project:
        assert "write-protected" in project.read_only
    assert list(small_path.parent.iterdir()) == [small_path]


@contextmanager
def room_for(size):
    import resource

    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


@posix_only
def test_a_full_disk_refuses_the_change_and_loses_nothing(small):
    history = UndoHistory(small)
    history.do(Change("flag", exclusions={0: True}))
    before, file = whole(small), small.path.read_bytes()
    layer = Layer("more", Role.RESULT, "")
    for attempt in (lambda: edit(small), history.undo, small.save, lambda: small.add_layer(layer)):
        with room_for(journal_of(small.path).stat().st_size + 20), pytest.raises(StudioError, match=r"small\.h5"):
            attempt()
    assert whole(small) == whole(Project.open(small.path, write=False)) == before
    assert small.path.read_bytes() == file
    assert not list(small.path.parent.glob(".*"))
    history.undo()
    assert not Project.open(small.path, write=False).contents.exclusions


def test_saving_again_and_again_neither_grows_the_file_nor_harms_its_images(small):
    pixels, sizes = [small.pixels(image) for image in range(len(small))], []
    for number in range(12):
        small.remember(settings={"number": number % 2})
        small.save()
        sizes.append(small.path.stat().st_size)
    assert max(sizes) - min(sizes) < 4096
    reopened = Project.open(small.path, write=False)
    assert all(np.array_equal(reopened.pixels(image), pixels[image]) for image in range(len(small)))


def test_imported_layers_are_never_changed(small):
    with pytest.raises(StudioError, match="never changed"):
        small.apply(Change("x", "rough", entries={0: None}))
    edit(small)
    assert list(small.layers["rough edited"].entries) == [1]
    assert small.entry("rough", 1) == small.entry("truth", 1) != small.entry("rough edited", 1)
    with pytest.raises(StudioError, match="another size"):
        small.apply(small.edit_of("rough", {0: Failure("x", Mask.of(np.ones((3, 3), bool)))}, "x"))


def test_flipped_bits_give_a_message_or_the_same_contents(tmp_path):
    with generate_project(tmp_path / "p.h5", 2, 1, 0) as project:
        project.apply(project.edit_of("truth", {0: project.entry("truth", 1)}, "x"))
        project.apply(project.edit_of("truth", {0: None}, "y"))
    path, dice, refused = project.path, random.Random(1), 0
    sound, expected = path.read_bytes(), whole(Project.open(path, write=False))
    with h5py.File(path) as file:
        start, size = file["embedded/bytes"].id.get_offset(), file["embedded/bytes"].size
    places = [place for place in (*range(start), *range(start + size, len(sound))) if sound[place]]
    for trial in range(int(os.environ.get("IRIS_STUDIO_FLIPS", 200))):
        damaged = bytearray(sound if trial % 8 else sound[: dice.randrange(1, len(sound))])
        damaged[(dice.choice(places) + dice.randrange(-2, 3)) % len(damaged)] ^= 1 << dice.randrange(8)
        path.write_bytes(damaged)
        try:
            with Project.open(path) as project:
                assert whole(project) == expected
        except StudioError as error:
            refused += path.name in str(error)
        assert path.read_bytes() == damaged
    assert refused > 150


def test_a_value_changed_behind_the_digest_is_noticed(small_path):
    with h5py.File(small_path, "r+") as file:
        file["layers/0/limbus"][3, 1] += 1
    with pytest.raises(StudioError, match="differ from their digest"):
        Project.open(small_path)


@pytest.mark.parametrize("spoiled", [Deflated.of(np.full((18, 6), np.nan)), Deflated(b"x", np.dtype(float), (18, 6))])
def test_a_layer_is_inflated_and_checked_only_when_it_is_used(small, spoiled):
    packed = {name: layout.layer_columns(layer, deflated=True) for name, layer in small.layers.items()}
    packed["rough"]["limbus"] = spoiled
    contents = layout.from_stored(layout.to_stored(small.contents, packed))
    assert contents.entry("truth", 0) == small.entry("truth", 0)
    with pytest.raises(StudioError, match="layer is damaged"):
        contents.entry("rough", 0)


def test_a_fault_of_ours_is_not_called_damage(small_path, monkeypatch):
    monkeypatch.setattr(layout, "by_name", lambda layers: layers.no_such_thing)
    with pytest.raises(AttributeError):
        Project.open(small_path)


@given(st.text(st.characters(), max_size=6) | st.sampled_from(["x" * 10**7, "é" * 200, "end\0", "\udcff", "\ud800"]))
@settings(max_examples=12)
@example("x" * 10**7)
@example("\ud800 \udcff\0")
def test_any_text_is_stored_whole_and_widens_no_column(small_project_file, tmp_path_factory, text):
    with Project.open(shutil.copy(small_project_file, tmp_path_factory.mktemp("text"))) as project:
        made = dict.fromkeys(range(18), Provenance(Way.FILE, text[:99]))
        project.add_layer(
            Layer("odd", entries=dict.fromkeys(range(18), Failure("no")) | {3: Failure(text)}, provenances=made)
        )
        project.apply(
            Change(
                text[:99], "odd", verdicts={1: Verdict("", text[:999])}, identities={2: Identity(f"p{text[:999]}", "")}
            )
        )
        project.provenance("odd").encode()
    assert whole(Project.open(project.path, write=False)) == whole(project)
    assert project.path.stat().st_size < small_project_file.stat().st_size + 2 * len(text) + 100_000


def test_nothing_is_written_that_would_be_refused(small, monkeypatch):
    before = small.path.read_bytes()
    with pytest.raises(StudioError, match=r"not saved.*uneven attributes"):
        small.restructure(lambda old: replace(old, attributes={"session": [1]}))
    edit(small)
    with monkeypatch.context() as patch, pytest.raises(StudioError, match=r"not saved.*limit"):
        patch.setattr(hdf5, "MAX_TABLE_BYTES", 1000)
        small.save()
    assert small.path.read_bytes() == before


def test_a_damaged_cache_file_reads_as_absent(tmp_path, monkeypatch):
    monkeypatch.setenv("IRIS_STUDIO_HOME", str(tmp_path))
    cache.store("key", {"numbers": np.arange(9)})
    assert cache.load("key")["numbers"].sum() == 36
    (file,) = (tmp_path / "cache").iterdir()
    sound = file.read_bytes()
    for place in range(len(sound)):
        file.write_bytes(sound[:place] + bytes([sound[place] ^ 4]) + sound[place + 1 :])
        assert cache.load("key") is None


def test_a_replace_that_windows_refuses_is_tried_again(tmp_path, monkeypatch):
    refusals, replace_file = [PermissionError()] * 3, Path.replace

    def busy(partial, path):
        if refusals:
            raise refusals.pop()
        replace_file(partial, path)

    monkeypatch.setattr(disk.sys, "platform", "win32")
    monkeypatch.setattr(Path, "replace", busy)
    with disk.replacing(tmp_path / "file") as file:
        file.write(b"whole")
    assert (tmp_path / "file").read_bytes() == b"whole"


@posix_only
def test_macos_is_asked_for_a_full_sync(small, monkeypatch):
    import fcntl

    asked = []
    monkeypatch.setattr(disk.sys, "platform", "darwin")
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda descriptor, command: asked.append(command))
    edit(small)
    assert set(asked) == {51}


def test_an_edit_does_not_wait_for_a_save(small, monkeypatch):
    writing, edited, write = threading.Event(), threading.Event(), hdf5.write
    monkeypatch.setattr(hdf5, "write", lambda *given: (writing.set(), edited.wait(20)) and write(*given))
    adding = threading.Thread(target=small.add_layer, args=[Layer("more")])
    adding.start()
    writing.wait(20)
    edit(small)
    assert adding.is_alive()
    edited.set()
    adding.join()
    assert whole(Project.open(small.path, write=False)) == whole(small)


def _virtual(file):
    layout = h5py.VirtualLayout((3,), "i4")
    layout[:] = h5py.VirtualSource("other.h5", "x", shape=(3,))
    file.create_virtual_dataset("extra", layout)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda file: file.attrs.update(version=hdf5.VERSION + 1), "newer Iris Studio"),
        (lambda file: file.attrs.pop("format"), "not an Iris Studio project"),
        (lambda file: file.update(extra=h5py.ExternalLink("other.h5", "/")), "external or soft link"),
        (lambda file: file.create_dataset("extra", (4,), "u1", external=[("raw.bin", 0, 4)]), "external dataset"),
        (_virtual, "virtual"),
        (lambda file: file.create_dataset("images/extra", (10**11,), "u1", chunks=(10**6,)), "limit"),
        (lambda file: file.pop("layers/0/pupil"), "damaged"),
    ],
)
def test_foreign_files_are_refused_with_the_cause(small_path, spoil, cause):
    with h5py.File(small_path, "r+") as file:
        spoil(file)
    with pytest.raises(StudioError, match=cause):
        Project.open(small_path)


@posix_only
@pytest.mark.parametrize("name", ["small.h5.journal", "small.h5.lock", ".small.h5.saving"])
def test_a_link_beside_a_project_leads_no_write_elsewhere(small_path, tmp_path_factory, name):
    victim = tmp_path_factory.mktemp("elsewhere") / "precious"
    victim.write_text("precious")
    small_path.with_name(name).symlink_to(victim)
    with suppress(StudioError), Project.open(small_path) as project:
        edit(project)
    assert victim.read_text() == "precious"


def test_one_damaged_embedded_image_is_named_and_blocks_no_save(small_path):
    with h5py.File(small_path, "r+") as file:
        file["embedded/bytes"][100] ^= 0xFF
    with Project.open(small_path) as project:
        edit(project)
        project.save()
        assert project.pixels(1).size
        with pytest.raises(StudioError, match=r"G001L01\.png: its copy in the project is damaged"):
            project.pixels(0)
