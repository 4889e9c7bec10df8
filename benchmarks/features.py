"""CPU time of the Hamming kernel beside faiss and numkong, and of every feature beside USIT 2.2, on generated eyes."""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import cv2
import numkong
import numpy as np
from threadpoolctl import threadpool_limits
from yardstick import BITS, GALLERY, REFERENCE_RATE, SHIFTS, cpu_seconds, faiss_rate

from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.pairs.blocks import Side, tally_pairs
from iris_studio.recognition.registry import feature_names
from iris_studio.recognition.rubber_sheet import Texture, unwrap
from iris_studio.synthetic.eyes import generate_capture

# Milliseconds per texture and pairs per second, on the machine of REFERENCE_RATE.
USIT = {
    "lg": (0.7, 14_500),
    "qsw": (1.7, 14_500),
    "ko": (0.6, 30_700),
    "cr": (1.1, 3_600),
    "dct": (7.4, 1_700),
    "sift": (35, 20),
}


def wall_seconds(matcher: Matcher, gallery: np.ndarray, threads: int) -> float:
    """The quickest of a few runs of 40 probes. It means something only while the other cores are idle."""
    times = []
    with ThreadPoolExecutor(threads) as pool:
        for _ in range(15):
            start = time.perf_counter()
            list(pool.map(lambda probe: matcher.compare(probe, gallery), gallery[:40]))
            times.append(time.perf_counter() - start)
    return min(times)


def report_hamming(faiss: float) -> None:
    masked_codes = np.random.default_rng(0).integers(0, 256, (GALLERY, BITS // 4), np.uint8)
    codes = masked_codes[:, : BITS // 8].copy()
    plain, masked = (Matcher.of("lg", shifts=SHIFTS // 2, masks=masks) for masks in (False, True))
    words, masked_words = codes.view(np.uint64), masked_codes.view(np.uint64)
    packed = numkong.hammings_pack(codes, dtype="uint1")
    theirs = cpu_seconds(lambda: numkong.hammings_packed(codes[:SHIFTS], packed), calls=5)
    ours = cpu_seconds(lambda: plain.compare(words[0], words), calls=5)
    with_masks = cpu_seconds(lambda: masked.compare(masked_words[0], masked_words), calls=5)
    print(f"{BITS:,} bits, {SHIFTS} shifts, one core, in M pairs/s")
    print(f"  faiss.hammings           {faiss / 1e6:.2f}")
    print(f"  numkong.hammings_packed  {GALLERY / theirs / 1e6:.2f}")
    print(f"  Iris Studio              {GALLERY / ours / 1e6:.2f}")
    print(f"  masked time over unmasked: {with_masks / ours:.2f}")
    print(f"  rate of two threads over one: {wall_seconds(plain, words, 1) / wall_seconds(plain, words, 2):.2f}")


def report_all_pairs(textures: list[Texture], faiss: float) -> None:
    """Many probes at once, as in a whole-set run. Its speed depends on the codes' runs, so they are real codes."""
    times = []
    for masks in (False, True):
        matcher = Matcher.of("lg", masks=masks)
        templates = [matcher.encode(texture) for texture in textures]
        side = Side.of([templates[row % len(templates)] for row in range(GALLERY)], np.arange(GALLERY) // 7)
        times.append(cpu_seconds(partial(tally_pairs, matcher, side, share=(0, 1)), rounds=3))
    rate = GALLERY * (GALLERY - 1) / 2 / times[0]
    print(f"  Iris Studio, all pairs with their histograms: {rate / 1e6:.2f}, {rate / faiss:.1f}× faiss")
    print(f"  masked time over unmasked: {times[1] / times[0]:.2f}")


def report_feature(name: str, textures: list[Texture], slowness: float) -> None:
    matcher = Matcher.of(name)
    templates = np.array([matcher.encode(texture) for texture in textures])
    gallery = np.resize(templates, (GALLERY, templates.shape[1])) if not matcher.feature.slow else templates[1:]
    encode = 1e3 * cpu_seconds(lambda: [matcher.encode(texture) for texture in textures], rounds=3) / len(textures)
    rate = len(gallery) / cpu_seconds(partial(matcher.compare, templates[0], gallery), calls=3)
    draw = partial(matcher.feature.picture, templates[0], masks=matcher.masks, other=templates[1])
    line = f"{matcher!s:22}{templates[0].nbytes:7,}{1e3 * cpu_seconds(draw, calls=20):9.2f}{encode:8.2f}{rate:13,.0f}"
    if name in USIT:
        for gain in (USIT[name][0] / encode, rate / USIT[name][1]):
            line += f"{gain:,.1f}× ({gain * slowness:,.0f}×)".rjust(22)
    print(line)


def main() -> None:
    cv2.setNumThreads(0)
    faiss = faiss_rate()
    captures = [generate_capture(0, eye, 0) for eye in range(40)]
    textures = [unwrap(capture.image, capture.truth) for capture in captures]
    with threadpool_limits(1):
        report_hamming(faiss)
        report_all_pairs(textures, faiss)
        print(f"\nGains over USIT are unscaled, and in brackets scaled by faiss's ratio, {REFERENCE_RATE / faiss:.1f}.")
        print(f"{'':22}{'bytes':>7}{'draw ms':>9}{'enc. ms':>8}{'pairs/s':>13}{'encoding':>22}{'comparing':>22}")
        for name in feature_names():
            report_feature(name, textures, REFERENCE_RATE / faiss)


if __name__ == "__main__":
    main()
