"""How much F the `auto` segmenter loses when images are resized, reframed, tilted, darkened, flattened or compressed.

python benchmarks/auto_robustness.py                  on generated eyes, in near infrared and in colour
python benchmarks/auto_robustness.py IMAGES MASKS     on a database and its ground truth
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from segmenters import read

from iris_studio.evaluation.accuracy import agreement
from iris_studio.geometry.raster import iris_region
from iris_studio.geometry.segmentation import Failure
from iris_studio.segmenters.auto import segment
from iris_studio.synthetic.eyes import generate_capture

Pair = tuple[np.ndarray, np.ndarray]
"""An image and its true iris region."""


def resized(factor: float, image: np.ndarray, mask: np.ndarray) -> Pair:
    method = cv2.INTER_AREA if factor < 1 else cv2.INTER_LINEAR
    image, cover = (cv2.resize(each, None, fx=factor, fy=factor, interpolation=method) for each in (image, mask * 1.0))
    return image, cover >= 0.5


def framed(border: int, image: np.ndarray, mask: np.ndarray) -> Pair:
    down, across = max(480 - mask.shape[0], 0), max(640 - mask.shape[1], 0)
    sides = (down // 8, down - down // 8, across - across // 8, across // 8)
    return cv2.copyMakeBorder(image, *sides, border), np.pad(mask, (sides[:2], sides[2:]))


def tilted(degrees: float, image: np.ndarray, mask: np.ndarray) -> Pair:
    size = mask.shape[::-1]
    turn = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), degrees, 1)
    return cv2.warpAffine(image, turn, size), cv2.warpAffine(mask * 1.0, turn, size) >= 0.5


def toned(gain: float, offset: float, image: np.ndarray, mask: np.ndarray) -> Pair:
    return cv2.convertScaleAbs(image, alpha=gain, beta=offset), mask


def compressed(image: np.ndarray, mask: np.ndarray) -> Pair:
    return cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 15])[1], cv2.IMREAD_UNCHANGED), mask


CHANGES: dict[str, Callable[[np.ndarray, np.ndarray], Pair]] = {
    "unchanged": lambda image, mask: (image, mask),
    "halved": partial(resized, 0.5),
    "doubled": partial(resized, 2),
    "640 × 480, black surround": partial(framed, cv2.BORDER_CONSTANT),
    "640 × 480, smeared surround": partial(framed, cv2.BORDER_REPLICATE),
    "tilted by 30°": partial(tilted, 30),
    "tilted by −60°": partial(tilted, -60),
    "darkened to 30%": partial(toned, 0.3, 0),
    "contrast at 30%": partial(toned, 0.3, 90),
    "JPEG quality 15": compressed,
}


def generated(colour: bool, every: int) -> list[Pair]:
    captures = (generate_capture(0, eye, 0, colour=colour) for eye in range(0, 100, every))
    return [(capture.image, iris_region(capture.truth, capture.image.shape[:2])) for capture in captures]


def report(title: str, pairs: list[Pair]) -> None:
    print(f"{title}, {len(pairs)} images\n{'':30}{'F':>8}{'loss':>9}{'F < 0.85':>10}{'failed':>8}{'CPU ms':>8}")
    segment(pairs[0][0])
    unchanged = None
    for name, change in CHANGES.items():
        scores, failed, seconds = [], 0, 0.0
        for image, mask in (change(*pair) for pair in pairs):
            start = time.process_time()
            entry = segment(image)
            seconds += time.process_time() - start
            scores.append(agreement(iris_region(entry, mask.shape), mask).f)
            failed += isinstance(entry, Failure)
        f = np.mean(scores)
        unchanged = f if unchanged is None else unchanged
        poor, milliseconds = sum(score < 0.85 for score in scores), 1000 * seconds / len(pairs)
        print(f"{name:30}{f:8.4f}{unchanged - f:9.4f}{poor:10}{failed:8}{milliseconds:8.1f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="*", metavar="IMAGES MASKS")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="use one image in N")
    arguments = parser.parse_args()
    cv2.setNumThreads(0)
    if len(arguments.folders) == 2:
        cases = read(*arguments.folders)[:: arguments.every]
        regions = ((case.image, iris_region(case.truth, case.image.shape[:2])) for case in cases)
        report(arguments.folders[0].name, [(image, mask) for image, mask in regions if mask is not None])
    elif arguments.folders:
        parser.error("give a folder of images and a folder of masks")
    else:
        report("Generated, near infrared", generated(False, arguments.every))
        report("Generated, colour", generated(True, arguments.every))


if __name__ == "__main__":
    main()
