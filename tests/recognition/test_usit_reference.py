"""Against what USIT 2.2 wrote for three generated eyes."""

import cv2
import numpy as np
import pytest

from iris_studio.geometry.distortions import Distortion
from iris_studio.geometry.fitting import fit_ellipse
from iris_studio.geometry.segmentation import Segmentation
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.rubber_sheet import Texture, unwrap


@pytest.fixture(scope="module")
def folder(shared):
    return shared / "samples" / "usit-reference"


@pytest.fixture(scope="module")
def read(folder):
    return lambda name: cv2.imread(str(folder / f"{name}.png"), cv2.IMREAD_GRAYSCALE)


@pytest.fixture(scope="module")
def segmentation(folder):
    return Segmentation(*(fit_ellipse(np.loadtxt(folder / name)) for name in ("inner.txt", "outer.txt")))


def gap(first, second):
    return np.abs(first.astype(int) - second)


@pytest.mark.parametrize("eye", "abc")
def test_textures(read, segmentation, eye):
    assert gap(unwrap(read(f"image_{eye}"), segmentation).pixels, read(f"texture_{eye}")).max() <= 1


@pytest.mark.parametrize("name", ["limbus0.7_a", "pupil1.3_a", "centre0.1_a"])
def test_distorted_textures(read, segmentation, name):
    distortion = {
        "limbus0.7_a": Distortion(limbus=0.7),
        "pupil1.3_a": Distortion(pupil=1.3),
        # USIT takes a tenth of one semi-axis, 104.6, and truncates it.
        "centre0.1_a": Distortion(shift_x=10 / segmentation.limbus.radius),
    }[name]
    assert gap(unwrap(read("image_a"), distortion.apply(segmentation)).pixels, read(name)).max() <= 1


def test_enhancement(read, segmentation):
    enhanced = Matcher.of("lg", enhance=True).texture(read("image_a"), segmentation)
    assert gap(enhanced.pixels, read("enhanced_a")).mean() < 0.5


@pytest.mark.parametrize("name", ["lg", "qsw", "cr", "dct"])
def test_codes_and_scores(folder, read, name):
    matcher = Matcher.paper(name)
    templates = {f"{name}_{eye}.png": matcher.encode(Texture(read(f"texture_{eye}"))) for eye in "abc"}
    for file, template in templates.items():
        code, _ = matcher.feature.exported(template, masks=False)
        assert np.unpackbits(code ^ read(file.removesuffix(".png")).ravel()).mean() <= 0.005
    lines = [line.split() for line in (folder / f"scores_{name}.txt").read_text().splitlines()]
    assert len(lines) == 9
    for first, second, distance in lines:
        score = matcher.compare(templates[first], templates[second][None])[0]
        assert score / matcher.feature.levels == pytest.approx(float(distance), abs=0.005)
