"""Accuracy, error rate and CPU time of every segmenter, and of the curves fitted to the masks themselves.

python benchmarks/segmenters.py                  on generated eyes
python benchmarks/segmenters.py IMAGES MASKS     on a database and its ground truth
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from iris_studio.evaluation.accuracy import agreement
from iris_studio.evaluation.rates import rates
from iris_studio.formats.identities import identify
from iris_studio.formats.identity_types import Identity
from iris_studio.formats.images import decode_image, scan_images
from iris_studio.formats.importing import plan_import
from iris_studio.geometry.mask_fit import fit_mask
from iris_studio.geometry.raster import iris_region
from iris_studio.geometry.segmentation import Entry, Segmentation, usable
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.pairs.blocks import Side, tally_pairs
from iris_studio.recognition.pairs.protocol import OUT
from iris_studio.segmenters.registry import SAMPLE_SIZE, SizeLimits, estimate_limits, method_names, segment_image
from iris_studio.synthetic.eyes import generate_capture

MASK_FIT = "mask-fit"


class Case(NamedTuple):
    image: np.ndarray
    truth: Entry
    identity: Identity | None


def generated() -> list[Case]:
    captures = [(eye, generate_capture(0, eye, capture)) for eye in range(25) for capture in range(4)]
    return [Case(capture.image, capture.truth, Identity(str(eye), "")) for eye, capture in captures]


def read(folder: Path, masks: Path) -> list[Case]:
    images, _ = scan_images(folder)
    truths = plan_import(masks, images).entries
    identities = identify(list(truths)).identities
    return [
        Case(decode_image((folder / name).read_bytes(), name), truth, identity)
        for (name, truth), identity in zip(truths.items(), identities, strict=True)
    ]


def curves_of(mask: np.ndarray) -> Entry:
    entry = fit_mask(mask)
    return entry.curves() if isinstance(entry, Segmentation) else entry


def measure(method: str, cases: list[Case], limits: SizeLimits) -> str:
    segment: Callable[[np.ndarray], Entry] = partial(segment_image, method=method, limits=limits)
    matcher, scores, templates, seconds = Matcher.paper(), [], [], []
    for image, truth, _ in [cases[0], *cases]:
        mask = iris_region(truth, image.shape[:2])
        mask = np.zeros(image.shape[:2], bool) if mask is None else mask
        start = time.process_time()
        entry = curves_of(mask) if method == MASK_FIT else segment(image)
        seconds.append(time.process_time() - start)
        scores.append(agreement(iris_region(entry, image.shape[:2]), mask).f)
        templates.append(matcher.template(image, found) if (found := usable(entry)) else None)
    # The first run was a warm-up.
    f, templates, seconds = np.array(scores[1:]), templates[1:], seconds[1:]

    numbers: dict[Identity, int] = {}
    eyes = [numbers.setdefault(case.identity, len(numbers)) if case.identity else OUT for case in cases]
    tally = tally_pairs(matcher, Side.of(templates, eyes))
    eer = rates(tally.genuine, tally.imposter).eer
    even = [bool(case.identity and case.identity.subject.endswith(tuple("02468"))) for case in cases]
    return (
        f"{method:10}{f.mean():8.2%}{percent(f[even].mean() if any(even) else None):>9}{(f < 0.85).mean():10.1%}"
        f"{sum(template is None for template in templates):8}{percent(eer):>8}{1000 * np.mean(seconds):8.1f}"
    )


def percent(rate: float | None) -> str:
    return "–" if rate is None else f"{rate:.2%}"


def main() -> None:
    methods = [*method_names(), MASK_FIT]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("images", type=Path, nargs="?")
    parser.add_argument("masks", type=Path, nargs="?")
    parser.add_argument("--methods", nargs="+", choices=methods, default=methods)
    arguments = parser.parse_args()
    if arguments.images and not arguments.masks:
        parser.error("give a folder of masks too")
    cv2.setNumThreads(0)
    threadpool_limits(1)

    cases = read(arguments.images, arguments.masks) if arguments.images else generated()
    limits = estimate_limits(case.image for case in cases[:: max(len(cases) // SAMPLE_SIZE, 1)])
    print(f"{len(cases)} images; {limits}; EER with {Matcher.paper()}; “even” is the even-numbered subjects")
    print(f"{'method':10}{'F':>8}{'F, even':>9}{'F < 0.85':>10}{'failed':>8}{'EER':>8}{'CPU ms':>8}")
    for method in arguments.methods:
        print(measure(method, cases, limits), flush=True)


if __name__ == "__main__":
    main()
