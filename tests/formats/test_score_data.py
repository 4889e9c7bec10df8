"""Outside scores as people save them give one result, or a message that names the cause."""

import io
import pickle

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

from iris_studio.analysis.verification import verify
from iris_studio.base.errors import StudioError
from iris_studio.formats.outside.score_grids import read_arrays
from iris_studio.project.attributes import import_attributes
from iris_studio.project.scores import import_scores
from tests.analysis.plain import assert_figures
from tests.analysis.test_outside_scores import bare_project, cosines, embeddings_of

EYES = np.arange(24) // 4
ORDER = np.random.default_rng(1).permutation(24)
NAMES = [f"eye{EYES[image]}/c{image}.png" for image in ORDER]
STEMS = [f"c{image}" for image in ORDER]
VECTORS = embeddings_of(EYES)[ORDER]
MATRIX = cosines(VECTORS)
PAIRS = list(zip(*np.triu_indices(24, 1), strict=True))
EVERY = ~np.eye(24, dtype=bool)
LISTED = {"images": NAMES}


def text(rows, header=None, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in [*([header] if header else []), *rows]).encode()


def beside(values, *columns):
    return [[*cells, *row] for row, *cells in zip(values.tolist(), *columns, strict=True)]


def saved(save, *arrays, **named):
    save(file := io.BytesIO(), *arrays, **named)
    return file.getvalue()


def mat_73():
    with h5py.File(memory := io.BytesIO(), "w", userblock_size=512) as file:
        file["feats"] = VECTORS.T
        cells = [
            file.create_dataset(f"#refs#/{at}", data=np.array([[ord(c)] for c in name], "u2"))
            for at, name in enumerate(NAMES)
        ]
        for cell in cells:
            cell.attrs["MATLAB_class"] = np.bytes_("char")
        file.create_dataset("files", data=[[cell.ref for cell in cells]], dtype=h5py.ref_dtype)
        file["files"].attrs["MATLAB_class"] = np.bytes_("cell")
    return b"MATLAB 7.3".ljust(512) + memory.getvalue()[512:]


def scored(pairs, matrix=MATRIX, names=NAMES):
    return [[names[a], names[b], matrix[a, b]] for a, b in pairs]


LOPSIDED = MATRIX + np.tril(np.full((24, 24), 0.25), -1) * np.arange(24)
READ = {
    "npy": (saved(np.save, VECTORS), LISTED),
    "npy with a batch axis": (saved(np.save, VECTORS[:, None]), LISTED),
    "npy by columns": (saved(np.save, VECTORS.T), LISTED),
    "npz": (saved(np.savez_compressed, x=VECTORS, y=EYES, paths=[f"/data/{name}" for name in NAMES]), {}),
    "npz by image": (saved(np.savez, **dict(zip(STEMS, VECTORS, strict=True))), {}),
    "npz with pickled names": (saved(np.savez, x=VECTORS, names=np.array(NAMES, object)), LISTED),
    "npz with two grids": (saved(np.savez, x=VECTORS, w=np.eye(3)), LISTED | {"variable": "x"}),
    "mat with cells": (saved(savemat, {"F": VECTORS, "names": np.array(NAMES, object), "n": 24}), {}),
    "mat with characters": (saved(savemat, {"S": MATRIX, "names": NAMES}, do_compression=True), {}),
    "mat 7.3": (mat_73(), {}),
    "savetxt": (saved(np.savetxt, VECTORS), LISTED),
    "a separator at each line's end": (text([*row, ""] for row in VECTORS.tolist()), LISTED),
    "named rows": (text(beside(VECTORS, NAMES)), {}),
    "named rows, last": (text([[*row, name] for row, name in zip(VECTORS.tolist(), NAMES, strict=True)]), {}),
    "pandas": (text(beside(VECTORS, NAMES), ["", *range(12)]), {}),
    "pandas, no names": (text(beside(VECTORS, range(24)), ["", *range(12)]), LISTED),
    "pandas, no index": (text(VECTORS.tolist(), [*range(12)]), LISTED),
    "labels, numbered": (text(beside(VECTORS, range(24), NAMES, EYES[ORDER]), ["", "file", "label", *range(12)]), {}),
    "labels, headed": (
        text(beside(VECTORS, STEMS, EYES[ORDER]), ["image", "subject", *(f"e{n}" for n in range(12))]),
        {},
    ),
    "decimal commas": (text(beside(VECTORS, STEMS), separator=";").replace(b".", b","), {}),
    "matrix": (saved(np.save, 1 - MATRIX), LISTED),
    "upper triangle": (saved(np.save, np.triu(1 - MATRIX)), LISTED),
    "lower triangle": (
        text([[cell if b <= a else "" for b, cell in enumerate(row)] for a, row in enumerate(MATRIX)]),
        LISTED,
    ),
    "upper triangle with blanks": (
        text([["" if b < a else cell for b, cell in enumerate(row)] for a, row in enumerate(MATRIX)]),
        LISTED,
    ),
    "matrix with names": (text(beside(MATRIX, NAMES), ["", *NAMES]), {}),
    "matrix with a header": (text(MATRIX.tolist(), NAMES), {}),
    "matrix with other columns": (text(beside(MATRIX[:, ::-1], NAMES), ["image", *NAMES[::-1]]), {}),
    "asymmetric, first": (saved(np.save, LOPSIDED), LISTED | {"repeats": "first"}),
    "asymmetric, last": (saved(np.save, LOPSIDED.T), LISTED | {"repeats": "last"}),
    "pairs": (text(scored(PAIRS, names=STEMS), separator=" "), {}),
    "pairs both ways": (text(scored(np.ndindex(24, 24)), ["probe", "gallery", "score"]), {}),
    "pairs by line": (text(scored(PAIRS, names=range(1, 25))), LISTED),
    "pairs with labels": (
        text(
            [[*row, int(EYES[ORDER[a]] == EYES[ORDER[b]])] for row, (a, b) in zip(scored(PAIRS), PAIRS, strict=True)],
            ["a", "b", "sim", "same"],
        ),
        {},
    ),
}
SQUARE = np.pad(VECTORS, ((0, 0), (0, 12)), mode="wrap")
REFUSED = {
    "nothing says which image each row": (saved(np.save, VECTORS), {}),
    "24 × 12 numbers, but 23 images": (saved(np.save, VECTORS), {"images": NAMES[1:]}),
    "c3.png is named twice": (saved(np.save, VECTORS), {"images": ["c3", "c3", *STEMS[2:]]}),
    "never unpickled": (saved(np.save, np.array({"a": 1}, object)), LISTED),
    "objects, which are never": (pickle.dumps(VECTORS), LISTED),
    "cut short": (saved(np.save, VECTORS)[:-9], LISTED),
    "--variable x": (saved(np.savez, x=VECTORS, s=MATRIX), LISTED),
    "name different images": (saved(np.savez, s=MATRIX, probes=NAMES, gallery=NAMES[::-1]), {}),
    "two scores for 253 pairs.*--repeats": (saved(np.save, LOPSIDED), LISTED),
    "two scores for 1 pair": (text([*scored(PAIRS), [NAMES[1], NAMES[0], 0.123]]), {}),
    "--kind embeddings": (saved(np.save, SQUARE), LISTED),
    "may be a label": (text(beside(VECTORS, NAMES, EYES[ORDER])), {}),
    "lacks some of its values": (text(beside(VECTORS, NAMES)).rsplit(b",", 3)[0], {}),
    "in another order": (text(beside(VECTORS, NAMES)), {"images": NAMES[::-1]}),
    "do not show whether higher or lower": (
        saved(np.save, MATRIX),
        {"images": sorted(NAMES, key=lambda name: name[-5])},
    ),
    "headed as distances": (text(scored(PAIRS), ["a", "b", "distance"]), {}),
    "never been compared": (
        saved(np.save, np.where(np.arange(24)[:, None] % 2 == np.arange(24) % 2, np.nan, MATRIX)),
        LISTED,
    ),
    "none of the project's images": (text(scored(PAIRS, names=[f"x{n}.bmp" for n in range(100, 124)])), {}),
    "from 0 or from 1": (text(scored([(1, 2), (2, 3), (1, 3), (4, 5)], names=range(24))), LISTED),
}


@pytest.fixture
def project(tmp_path):
    with bare_project(tmp_path / "p.h5", EYES) as project:
        yield project


def imported(project, data, **options):
    (path := project.path.with_name("given")).write_bytes(data)
    import_scores(project, path, name="x", **options)
    return verify(project, scores="x")


@pytest.mark.parametrize("form", READ)
def test_each_form_gives_the_same_figures(project, form):
    assert_figures(imported(project, READ[form][0], **READ[form][1]), -MATRIX, EYES[ORDER], EVERY)


@pytest.mark.parametrize("cause", REFUSED)
def test_what_has_no_one_reading_is_refused(project, cause):
    with pytest.raises(StudioError, match=f"given.*{cause}"):
        imported(project, REFUSED[cause][0], **REFUSED[cause][1])
    assert not project.contents.scores


@pytest.mark.parametrize(
    "listing",
    [
        text([[name] for name in NAMES], ["file"]),
        text(zip(NAMES, EYES, strict=True), separator=" "),
        saved(np.save, STEMS),
    ],
)
def test_a_list_of_images_may_be_a_table_or_an_array(project, tmp_path, listing):
    (tmp_path / "list").write_bytes(listing)
    assert_figures(imported(project, READ["npy"][0], images=tmp_path / "list"), -MATRIX, EYES[ORDER], EVERY)


@pytest.mark.parametrize(
    ("lacking", "missing", "failed"), [(1, None, 1), (2, None, 0), (1, "uncovered", 0), (3, "failed", 3)]
)
def test_a_few_lacking_images_have_failed_and_many_are_uncovered(project, lacking, missing, failed):
    found = imported(project, text(scored(pair for pair in PAIRS if pair[0] >= lacking)), missing=missing)
    assert (found.failed, found.uncovered) == (failed, lacking - failed)
    known = np.outer(*[np.arange(24) >= lacking] * 2)
    assert_figures(found, np.where(known, -MATRIX, np.nan), EYES[ORDER], EVERY & (known | bool(failed)))


def test_a_failure_code_is_no_score_and_probes_by_gallery_are_their_own_protocol(project):
    distances = 1 - MATRIX
    distances[2] = distances[:, 2] = -1
    found = imported(project, text(beside(distances[:12, 12:], NAMES[:12]), ["", *NAMES[12:]]))
    sides = np.arange(24) < 12
    assert_figures(found, np.where(distances < 0, np.nan, distances), EYES[ORDER], sides[:, None] != sides)
    assert found.failed == 1


@given(
    st.sampled_from(["npz", "mat with cells", "mat with characters", "npy"]), st.integers(0, 10**6), st.integers(1, 255)
)
def test_a_damaged_file_gives_a_message_at_worst(form, place, flip):
    data = bytearray(READ[form][0])
    data[place % len(data) if place % 2 else -place % 300] ^= flip
    try:
        arrays = read_arrays(bytes(data)) or {}
    except StudioError:
        return
    assert all(array is None or isinstance(array, np.ndarray) for array in arrays.values())


def test_attributes_come_by_image_or_by_subject_and_keep_what_a_table_lacks(project, tmp_path):
    (table := tmp_path / "a.csv").write_text(
        "Image,Visit,subject,glasses\nc0.png,7,other,yes\nc1,,other,no\nzz,1,a,no\n"
    )
    assert import_attributes(project, table) == ["visit", "glasses"]
    assert project.contents.attributes["visit"][:3] == [7, None, 2] and project.identities[0].subject == "s0"
    assert project.contents.attributes["glasses"][:3] == ["yes", "no", None]
    table.write_text("Subject;Age\nS0;41\ns2;7,5\n")
    import_attributes(project, table)
    assert project.contents.attributes["Age"][:12] == [41] * 4 + [None] * 4 + [7.5] * 4
    table.write_text("image,age\nc0,1\nc0,2\n")
    with pytest.raises(StudioError, match="lines 2, 3 say different things of eye0/c0"):
        import_attributes(project, table)
