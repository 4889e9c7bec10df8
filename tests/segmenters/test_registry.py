import math
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest

from iris_studio.base.errors import StudioError
from iris_studio.geometry.masks import Mask
from iris_studio.geometry.segmentation import CROSSED, Failure
from iris_studio.segmenters import registry
from iris_studio.segmenters.registry import Crash, SizeLimits, estimate_limits, method_names, segment_image
from iris_studio.synthetic.eyes import generate_capture

ROOT = Path(__file__).parents[2]
BUILT_IN = ["auto", "caht", "wahet", "ifpp", "osiris", "gst"]
BLANK = np.zeros((100, 100), np.uint8)
PRELUDE = """
import numpy as np
from iris_studio.geometry.boundaries import Ellipse, Parabola
from iris_studio.geometry.masks import Mask
from iris_studio.geometry.raster import ring_less_lids
from iris_studio.geometry.segmentation import Failure, Segmentation
P, L = Ellipse.circle(50, 50, 15), Ellipse.circle(50, 50, 40)
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Lay out a module and its entry points as an installer would."""
    modules = []

    forget = registry._METHODS.forget

    def install(module, source, entry_points):
        (tmp_path / f"{module}.py").write_text(source, encoding="utf-8")
        info = tmp_path / f"{module}-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {module}\nVersion: 1.0\n")
        lines = [f"{name} = {target}" for name, target in entry_points.items()]
        (info / "entry_points.txt").write_text("\n".join(["[iris_studio.segmenters]", *lines]))
        monkeypatch.syspath_prepend(tmp_path)
        modules.append(module)
        forget()

    yield install
    forget()
    for module in modules:
        sys.modules.pop(module, None)


@pytest.fixture
def plug_in(install):
    def plug_in(body, parameters="image"):
        install("mine", f"{PRELUDE}def segment({parameters}):\n    {body}\n", {"mine": "mine:segment"})

    return plug_in


def test_listing_the_methods_loads_none():
    script = (
        "import sys; from iris_studio.segmenters.registry import *\n"
        "[(describe(name), takes_limits(name)) for name in method_names()[:6]]\n"
        "assert not {'cv2', 'numba', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, cwd=ROOT)
    assert method_names()[:6] == BUILT_IN
    assert [registry.takes_limits(name) for name in BUILT_IN] == [False, *[True] * 5]


def test_an_unknown_method_is_refused():
    with pytest.raises(StudioError, match=r"no segmenter “hough”.*caht"):
        segment_image(BLANK, "hough")


def test_the_plug_in_of_the_manual_works(install):
    manual = (ROOT / "docs" / "segmenters.md").read_text(encoding="utf-8").split("## Your own segmenter")[1]
    source, settings = (re.search(f"```{kind}\n(.*?)```", manual, re.DOTALL)[1] for kind in ("python", "toml"))
    install("dark_disc", source, tomllib.loads(settings)["project"]["entry-points"]["iris_studio.segmenters"])
    assert "dark-disc" in method_names()[6:]
    assert registry.describe("dark-disc") == "The darkest disc and the strongest edge around it"
    shot = generate_capture(1, 0, 0)
    for hint in (None, shot.truth.pupil.centre):
        found = segment_image(shot.image, "dark-disc", hint=hint)
        assert math.dist(found.pupil.centre, shot.truth.pupil.centre) < 3
        assert found.limbus.radius == pytest.approx(shot.truth.limbus.radius, rel=0.06)
    assert isinstance(segment_image(BLANK, "dark-disc"), Failure)


def test_a_broken_plug_in_harms_no_other(install, plug_in):
    install("broken", "import a_library_that_is_missing", {"broken": "broken:segment", "gst": "broken:segment"})
    plug_in("return Segmentation(P, L)")
    assert method_names().count("gst") == 1
    assert "a_library_that_is_missing" in registry.describe("broken")
    assert not registry.takes_limits("broken")
    with pytest.raises(StudioError, match=r"“broken”.*cannot be loaded.*a_library_that_is_missing"):
        segment_image(BLANK, "broken")
    assert segment_image(BLANK, "mine").limbus.radius == 40
    assert segment_image(BLANK, "gst", limits=SizeLimits(20, 50, 60, 90)) == Failure("no pupil was found")


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("raise KeyError('weights')", "mine crashed (KeyError: 'weights')"),
        ("raise SystemExit(2)", "SystemExit"),
        ("return None", "returned NoneType"),
        ("return image", "must be boolean"),
        ("return open('weights that are missing')", "FileNotFoundError"),
        ("return Segmentation((50, 50, 15), L)", "a boundary must be"),
        ("return Segmentation(P, L, (0, 0, 9))", "a lid must be"),
        ("return Segmentation(P, L, noise=Mask.of(np.ones((3, 3), bool)))", "the image's size"),
        ("return Segmentation(P, L, confidence=7)", "from 0 to 1"),
    ],
)
def test_an_exception_or_an_invalid_result_is_a_crash(plug_in, body, reason):
    plug_in(body)
    found = segment_image(BLANK, "mine")
    assert isinstance(found, Crash)
    assert isinstance(found, Failure)
    assert reason in found.reason


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("return Segmentation(L, P)", CROSSED),
        ("return Segmentation(P, Ellipse.circle(np.nan, 50, 40))", "a boundary is not finite"),
        ("return Segmentation(P, Ellipse(50, 50, 40, 30, np.nan))", "a boundary is not finite"),
        ("return Segmentation(P, L, Parabola(0, 0, np.nan))", "a lid is not finite"),
        ("return Failure('shut')", "shut"),
    ],
)
def test_a_fit_that_went_wrong_is_a_failure_on_that_image(plug_in, body, reason):
    plug_in(body)
    assert segment_image(BLANK, "mine") == Failure(reason)


def test_a_plug_ins_version_follows_its_code(plug_in, tmp_path):
    plug_in("return Failure('shut')")
    before = registry.method_version("mine")
    registry._METHODS.forget()
    assert registry.method_version("mine") == before
    (tmp_path / "mine.py").write_text("def segment(image): pass", encoding="utf-8")
    registry._METHODS.forget()
    assert registry.method_version("mine") != before


def test_a_mask_gets_boundaries_and_the_image_is_left_alone(plug_in):
    plug_in("image[:] = 9; return ring_less_lids(Segmentation(P, L), image.shape)")
    found = segment_image(BLANK, "mine")
    assert found.pupil.radius == pytest.approx(15, abs=0.3)
    assert isinstance(found.region, Mask)
    assert not BLANK.any()


def test_a_plug_in_gets_the_options_that_it_names(plug_in):
    plug_in("return Failure(f'{limits} {hint}')", "image, limits, hint")
    assert registry.takes_limits("mine")
    found = segment_image(BLANK, "mine", limits=SizeLimits(20, 50, 60, 90), hint=(4, 5))
    assert found.reason == "pupil 20–50 px, iris 60–90 px (4.0, 5.0)"


def test_a_click_is_checked_even_if_the_method_ignores_it(plug_in):
    plug_in("return Segmentation(P, L)")
    assert segment_image(BLANK, "mine", hint=(52, 48)).pupil.radius == 15
    assert segment_image(BLANK, "mine", hint=(2, 2)) == Failure("no iris was found at the click")
    assert segment_image(BLANK, "mine", hint=(200, 2)) == Failure("the click is outside the image")


@pytest.mark.parametrize(
    "image", [BLANK.astype(float), BLANK.astype(np.uint16), np.zeros((9, 9, 4), np.uint8), BLANK[:0], BLANK[0]]
)
def test_an_array_that_is_no_image(image):
    with pytest.raises(StudioError, match="An image must"):
        segment_image(image, "gst")


@pytest.mark.parametrize(
    "sizes",
    [(0, 50, 60, 90), (50, 20, 60, 90), (20, 50, 90, 60), (70, 80, 60, 90), (20, 95, 60, 90), (20, 50, 60, 9000),
     (20, math.nan, 60, 90), (20, 50, 60, math.inf), ("20", 50, 60, 90)],
)  # fmt: skip
def test_impossible_limits_are_refused(sizes):
    with pytest.raises(StudioError):
        SizeLimits(*sizes)


@pytest.mark.parametrize("diameter", [110, 300])
def test_estimated_limits_hold_eyes_outside_the_sample(diameter):
    shots = [generate_capture(2, eye, 0, size=(400, 480), diameter=diameter) for eye in range(8)]
    limits = estimate_limits(shot.image for shot in shots[:5])
    assert limits.largest_iris < 2 * limits.smallest_iris
    for shot in shots[5:]:
        assert limits.smallest_pupil < 2 * shot.truth.pupil.radius < limits.largest_pupil
        assert limits.smallest_iris < 2 * shot.truth.limbus.radius < limits.largest_iris


def test_limits_without_any_eye():
    assert estimate_limits([BLANK]).largest_iris == 100
    with pytest.raises(StudioError, match="without a readable image"):
        estimate_limits([])
