import math

import pytest

from iris_studio.evaluation.quality import Quality


def test_accuracy_gives_distances_and_says_what_a_failure_does(run, small_path):
    command = "accuracy", small_path, "--layer", "rough", "--truth", "truth", "--where", "subject=G003"
    data = run(*command, "--json")
    assert (data["images"], data["unselected"], data["iou"]) == (6, 12, pytest.approx(5 / 6))
    for name in ("hausdorff_95", "pupil_centre", "pupil_radius", "limbus_centre", "limbus_radius"):
        assert (data[name], data["median"][name]) == (pytest.approx(math.hypot(280, 320) / 6), 0)
    assert "the image's diagonal" in run(*command)


def test_quality_gives_each_images_measures(run, small_path):
    command = "quality", small_path, "--layer", "rough", "--where", "eye=R"
    data = run(*command, "--json")
    failed = data["per_image"]["G003/R/G003R03.png"]
    assert (len(data["per_image"]), data["failed"], tuple(failed)) == (9, 1, Quality._fields)
    assert [name for name, value in failed.items() if value is not None] == ["grey_scale_use", "sharpness"]
    assert "on 9 of 18 images, of which 1 failed" in run(*command)
