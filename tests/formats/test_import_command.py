import json

import numpy as np
from click.testing import CliRunner

import iris_studio
from iris_studio.cli import app
from tests.formats.scenes import EYE, SHAPE, picture_bytes, write


def test_labels_are_mapped_and_a_subset_is_told_in_one_line(tmp_path):
    curves = {"in, ner": EYE.pupil, "Duhovka": EYE.limbus, "nos": EYE.pupil}
    shapes = [{"label": label, "points": curve.sample(20).tolist()} for label, curve in curves.items()]
    write(tmp_path / "drawn", {f"{name}.json": json.dumps({"shapes": shapes}) for name in "axyz"})
    eyes = np.random.default_rng(0).integers(0, 256, (2, *SHAPE), np.uint8)
    write(tmp_path / "eyes", {"a.png": picture_bytes(eyes[0]), "b.png": picture_bytes(eyes[1])})
    iris_studio.create_project(tmp_path / "p.h5", tmp_path / "eyes").close()
    command = ["import", str(tmp_path / "p.h5"), str(tmp_path / "drawn"), "--layer", "x", "--missing", "failed"]
    result = CliRunner().invoke(app, [*command, "--map", "in, ner=pupil, duhovka=iris", "--json"])
    told = json.loads(result.stdout)
    assert (told["matched"], told["failed"], told["unknown_labels"]) == ({"a.png": "a.json"}, ["b.png"], {"nos": 4})
    assert list(told["unmatched"]) == ["x.json", "y.json", "z.json"]
    assert "x.json and 2 more: no image has this name" in result.stderr
