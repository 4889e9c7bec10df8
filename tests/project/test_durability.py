"""Nothing is lost: not to a crash, a full disk, a second window or a damaged file."""

import os
import random
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from iris_studio.base.errors import StudioError
from iris_studio.formats.identities import Identity
from iris_studio.formats.images import ImageInfo
from iris_studio.geometry.masks import Mask
from iris_studio.geometry.raster import ring_less_lids
from iris_studio.geometry.segmentation import Failure
from iris_studio.project.contents import Change, Kind, Layer, Mark
from iris_studio.project.project import Project, ReadOnly
from iris_studio.project.store.columns import PackedEntries, pack
from iris_studio.project.undo import UndoHistory
from tests.strategies import SHAPE, segmentations

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork, links or resource limits")


def edit(project, image=1):
    entry = project.entry("truth", image)
    project.apply(project.edit_of("rough", {image: entry.edited(limbus=entry.limbus.scaled(0.9))}, "scale"))


def journal_of(path):
    return path.with_name(path.name + ".journal")


def crashed_copy(project, folder):
    """The files as a crash would leave them."""
    return Path(shutil.copytree(project.path.parent, folder), project.path.name)


def whole(project):
    contents = project.contents
    layers = {name: replace(layer, entries=dict(layer.entries)) for name, layer in contents.layers.items()}
    return replace(contents, layers=layers, locations=[])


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
    images = [ImageInfo("x", SHAPE[1], SHAPE[0], "")] * len(entries)
    assert list(PackedEntries(pack(dict(enumerate(entries))), images).values()) == entries


def test_the_journal_and_the_file_each_hold_everything(small, tmp_path_factory):
    edit(small)
    small.apply(
        Change("mark", marks={2: Mark("flagged", True, "=1+1 ☃")}, identities={3: Identity("名", "L"), 4: None})
    )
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


def test_a_second_writer_gets_a_read_only_view(small):
    edit(small)
    with Project.open(small.path) as second:
        assert "another window" in second.read_only
        assert "rough edited" in second.layers
        with pytest.raises(ReadOnly, match="another window"):
            edit(second)
        small.add_layer(Layer("more", Kind.ALGORITHM, "", dict(enumerate(small.entries("truth")))))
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
    history.do(Change("flag", marks={0: Mark("flagged")}))
    before, file = whole(small), small.path.read_bytes()
    layer = Layer("more", Kind.ALGORITHM, "")
    for attempt in (lambda: edit(small), history.undo, small.save, lambda: small.add_layer(layer)):
        with room_for(journal_of(small.path).stat().st_size + 20), pytest.raises(StudioError, match=r"small\.h5"):
            attempt()
    assert whole(small) == whole(Project.open(small.path, write=False)) == before
    assert small.path.read_bytes() == file
    assert not list(small.path.parent.glob(".*"))
    history.undo()
    assert not Project.open(small.path, write=False).contents.marks


def test_saving_again_and_again_neither_grows_the_file_nor_harms_its_images(small):
    pixels, sizes = [small.pixels(image) for image in range(len(small))], []
    for number in range(12):
        small.remember(settings={"number": number % 2})
        small.save()
        sizes.append(small.path.stat().st_size)
    assert max(sizes) - min(sizes) < 16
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


def test_random_damage_is_reported_or_harmless(small_path):
    sound, dice, refused = small_path.read_bytes(), random.Random(1), 0
    expected = whole(Project.open(small_path, write=False))
    with h5py.File(small_path) as file:
        start, size = file["embedded/bytes"].id.get_offset(), file["embedded/bytes"].size
    places = [*range(start), *range(start + size, len(sound))]
    for trial in range(80):
        damaged = bytearray(sound if trial % 8 else sound[: dice.randrange(1, len(sound))])
        damaged[dice.choice(places) % len(damaged)] ^= 0xFF
        small_path.write_bytes(damaged)
        try:
            with Project.open(small_path) as project:
                assert whole(project) == expected
        except StudioError as error:
            refused += small_path.name in str(error)
        assert small_path.read_bytes() == damaged
    assert refused > 30


def _virtual(file):
    layout = h5py.VirtualLayout((3,), "i4")
    layout[:] = h5py.VirtualSource("other.h5", "x", shape=(3,))
    file.create_virtual_dataset("extra", layout)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda file: file.attrs.update(version=2), "newer Iris Studio"),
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


def test_the_format_1_fixture_opens_whole(tmp_path):
    with Project.open(shutil.copy(Path(__file__).with_name("format-1.h5"), tmp_path)) as project:
        assert [image.name for image in project.images] == [
            f"G001/{eye}/G001{eye}0{k}.png" for eye in "LR" for k in (1, 2)
        ]
        assert project.identities == [Identity("G001", "L")] * 2 + [Identity("G001", "R"), None]
        assert project.pixels(3).shape == (280, 320)
        assert project.provenance("truth edited").endswith("edited with scores in view")
        edited = project.entry("truth edited", 0)
        assert (type(edited.limbus).__name__, edited.origin, edited.region.width) == (
            "Contour",
            edited.pupil.centre,
            320,
        )
        assert edited.anchor == project.entry("truth", 0).curves()
        assert project.entry("truth edited", 1) == Failure("no iris")
        assert project.mark(2) == Mark("flagged", True, "blurred")
        assert [(record.author, record.text) for record in project.contents.history] == [
            ("fixture", "Edit"),
            ("fixture", "Mark"),
        ]
        assert (project.contents.settings, project.contents.results) == ({"setting": 1}, {"result": [2]})


def test_one_damaged_embedded_image_is_named_and_blocks_no_save(small_path):
    with h5py.File(small_path, "r+") as file:
        file["embedded/bytes"][100] ^= 0xFF
    with Project.open(small_path) as project:
        edit(project)
        project.save()
        assert project.pixels(1).size
        with pytest.raises(StudioError, match=r"G001L01\.png: its copy in the project is damaged"):
            project.pixels(0)
