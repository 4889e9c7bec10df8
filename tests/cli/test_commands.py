import json
import os
import subprocess
import sys

import cv2
import numpy as np
import pytest

from iris_studio.formats.exporting import export_formats
from iris_studio.project.project import Project
from iris_studio.project.scores import import_scores


def test_from_a_bare_folder_to_error_rates(run, image_folder, small_path, tmp_path):
    project = tmp_path / "new.h5"
    cv2.imwrite(image_folder / "G001/L/blank.png", np.zeros((280, 320), np.uint8))
    (image_folder / "G001/L/broken.jpg").write_bytes(b"\xff\xd8")
    said = run("new", project, image_folder)
    assert "19 images of 6 eyes" in said
    assert "broken.jpg" in said
    assert "blank.png" in run("segment", project)
    run("export", small_path, tmp_path / "masks", "--layer", "truth", "--format", "masks")
    assert "18 of 19" in run("import", project, tmp_path / "masks", "--layer", "truth", "--ground-truth")
    info = run("info", project, "--json")
    assert (info["images"], info["eyes"], info["layers"]) == (19, 6, {"auto": 18, "truth": 18})
    accuracy = run("accuracy", project, "--layer", "auto", "--truth", "truth", "--json")
    assert accuracy["f"] == pytest.approx(np.mean(list(accuracy["per_image"].values())))
    assert accuracy["per_image"]["G001/L/G001L01.png"] > 0.9
    verified = run("verify", project, "--layer", "auto", "--json")
    assert [verified[key] for key in ("genuine", "imposter", "failed", "frr_at_far_1e-4")] == [21, 150, 1, None]
    assert verified["matched"]["eer"] < 0.12 < verified["eer"]
    assert run("outliers", project, "--layer", "auto", "--json")["queue"][0]["image"] == "G001/L/blank.png"


def test_a_failed_image_has_f_0_and_leads_the_outliers(run, small_path):
    accuracy = run("accuracy", small_path, "--layer", "rough", "--truth", "truth", "--json")
    assert (accuracy["failed"], accuracy["per_image"]["G003/R/G003R03.png"]) == (1, 0)
    found = run("outliers", small_path, "--layer", "rough", "--truth", "truth", "--json")
    assert (found["low"], found["high"], len(found["queue"])) == (["G003/R/G003R03.png"], [], 18)
    assert {item["image"] for item in found["queue"][:2]} == {"G003/R/G003R03.png", "G001/L/G001L01.png"}
    assert "Low outliers by F (1)" in run("outliers", small_path, "--layer", "rough", "--truth", "truth")


def test_layers_and_images_are_tidied_and_restored(run, small_path):
    def info():
        return run("info", small_path, "--json")

    before = info()
    assert "18 of 18" in run("consensus", small_path, "--layer", "truth", "--layer", "rough", "--into", "both")
    assert "is a ground truth, and is locked" in run(
        "layer", small_path, "both", "--rename", "gold", "--lock", "--ground-truth"
    )
    assert "Removed the layer" in run("remove", small_path, "--layer", "gold")
    assert "Removed 10 images" in run(
        "remove", small_path, "--image", "G001", "--image", "*/L/*01.png", "--image", "G003R01", "--image", "G003R02"
    )
    assert info()["images"] == 8
    assert "Restored 10 images" in run("restore", small_path)
    assert info() == before
    run("restore", small_path)
    assert info()["layers"] == before["layers"] | {"gold": 18}
    assert "nothing has been removed" in run("restore", small_path, fails=True)


def test_a_model_is_learned_and_run(run, small_path, tmp_path, quick_learning):
    learned = run("learn", small_path, "--layer", "rough", "--out", tmp_path / "lab.onnx", "--json")
    assert (learned["examples"], learned["correct_next"]) == (17, ["G003/R/G003R03.png"])
    assert "“lab” has boundaries for 18" in run("segment", small_path, "--model", tmp_path / "lab.onnx")
    assert "not a valid ONNX model" in run("segment", small_path, "--model", __file__, fails=True)


def test_the_demo_is_self_contained(run, tmp_path):
    run("demo", tmp_path / "demo.h5", "--eyes", 3, "--captures", 2, "--seed", 4)
    assert run("info", tmp_path / "demo.h5", "--json")["layers"] == {"truth": 6, "auto": 6}
    assert 0.9 < run("accuracy", tmp_path / "demo.h5", "--layer", "auto", "--truth", "truth", "--json")["f"] < 1


@pytest.mark.parametrize("format", export_formats())
def test_every_export_is_written_and_never_overwrites(run, small_path, tmp_path, format):
    command = ("export", small_path, tmp_path / "out", "--layer", "rough", "--format", format, "--truth", "truth")
    assert "Wrote" in run(*command)
    assert "out" in run(*command, fails=True)
    run(*command, "--overwrite")
    if format in ("pyeer", "bob", "bob-bio"):
        rates, verified = (
            run("rates", tmp_path / "out", "--json"),
            run("verify", small_path, "--layer", "rough", "--json"),
        )
        for nested in ("matched", "frr_at_far"):
            assert rates.pop(nested) == pytest.approx(verified[nested])
        assert rates == pytest.approx({key: verified[key] for key in rates})


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["verify", "{}", "--layer", "nope"], "Its layers are: truth, rough"),
        (["verify", "{}", "--layer", "rough", "--feature", "ko", "--shifts", "3"], "no setting for shifts"),
        (["verify", "{}", "--layer", "rough", "--scale-limbus", "nan"], "finite"),
        (["verify", "{}.missing", "--layer", "rough"], "no such project"),
        (["segment", "{}", "--method", "magic"], "Choose from: auto"),
        (["demo", "{}"], "already exists"),
        (["demo", "{}.new", "--eyes", "1000000"], "250,000"),
        (["export", "{}", "{}", "--layer", "rough", "--format", "csv", "--overwrite"], "the project itself"),
        (["info", __file__], "not an HDF5 file"),
        (["verfy"], "neither a command"),
    ],
)
def test_a_failure_is_one_clear_message(run, small_path, arguments, cause):
    before = small_path.read_bytes()
    said = run(*(argument.format(small_path) for argument in arguments), fails=True)
    assert cause in said
    assert len(said.splitlines()) == 1
    assert small_path.read_bytes() == before


def test_help_imports_nothing_heavy():
    code = "import sys, iris_studio.cli; print({'numpy', 'numba', 'PySide6', 'h5py', 'rich'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("words", "also_unused"),
    [
        (["info"], {"cv2", "iris_studio.analysis", "iris_studio.formats.tables"}),
        (["verify", "--layer", "rough"], {"iris_studio.analysis.intervals"}),
    ],
)
def test_a_quick_command_imports_only_what_it_needs(run, small_path, words, also_unused):
    expected = run(*words, small_path, "--json")
    code = "import atexit, sys, iris_studio.cli as cli; atexit.register(lambda: print(*sys.modules)); cli.main()"
    said = subprocess.check_output([sys.executable, "-c", code, *words, small_path, "--json"], text=True).splitlines()
    assert json.loads(said[0]) == expected
    unused = {"numba", "scipy", "PIL", "rich", "filelock", "numpy.ma", "iris_studio.segmenters", "iris_studio.review"}
    assert not (unused | also_unused) & set(said[1].split())


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display or Qt's libraries")
@pytest.mark.parametrize(
    ("environment", "advice"), [({}, "ssh -X"), ({"QT_QPA_PLATFORM": "missing"}, "sudo apt install")]
)
def test_a_window_that_cannot_open_says_what_to_do(environment, advice):
    bare = {
        key: value for key, value in os.environ.items() if key not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    }
    result = subprocess.run(
        [sys.executable, "-m", "iris_studio"], env=bare | environment, capture_output=True, text=True
    )
    assert result.returncode == 1
    assert advice in result.stderr


def test_outside_scores_are_listed_and_removed(run, small_path):
    with Project.open(small_path) as project:
        names = [image.name for image in project.images]
        import_scores(project, np.eye(6).repeat(3, axis=0) + 0.1, name="net", images=names)
    assert list(run("info", small_path, "--json")["scores"]) == ["net"]
    run("remove", small_path, "--scores", "net")
    assert run("info", small_path, "--json")["scores"] == {}
