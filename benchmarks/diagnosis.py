"""How often `diagnose` names the right cause of planted faults, and how long it takes beside a first `verify`.

python benchmarks/diagnosis.py             on generated eyes
python benchmarks/diagnosis.py IMAGES      on copies of a folder's images, whose names or folders give the identities

Images are turned and blurred before they are segmented. Limbi are cut and identities swapped afterwards.
"""

import argparse
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from workplace import forget_cache, scratch

import iris_studio as studio
from iris_studio.analysis.image_table import image_table
from iris_studio.geometry.segmentation import usable
from iris_studio.project.changes import Change
from iris_studio.project.demo import generate_project
from iris_studio.project.layers import Layer
from iris_studio.review.diagnosis import diagnose

FAULTS = ("rotation", "blur", "identity", "boundaries")


def chosen_images(source: studio.Project, subjects: str, most: int) -> list[int]:
    """Whole subjects, in their order. They are odd or even by the digits in their names."""
    wanted = {"odd": (1,), "even": (0,), "all": (0, 1)}[subjects]
    names = [identity.subject if identity else "" for identity in source.identities]
    images = [
        image
        for image, name in enumerate(names)
        if name and int("0" + "".join(filter(str.isdigit, name))) % 2 in wanted
    ]
    kept = {names[image] for image in images[:most]}
    return [image for image in images if names[image] in kept]


def spoiled(pixels: np.ndarray, fault: str | None, dice: np.random.Generator) -> np.ndarray:
    height, width = pixels.shape[:2]
    eye = usable(studio.segment_image(pixels)) if fault in ("rotation", "blur") else None
    centre, radius = (
        (eye.limbus.centre, eye.limbus.radius) if eye else ((width / 2, height / 2), min(width, height) / 3)
    )
    if fault == "rotation":
        turn = cv2.getRotationMatrix2D(centre, dice.choice([-1, 1]) * dice.uniform(15, 45), 1)
        return cv2.warpAffine(pixels, turn, (width, height), borderMode=cv2.BORDER_REPLICATE)
    return cv2.GaussianBlur(pixels, (0, 0), radius * dice.uniform(0.04, 0.16)) if fault == "blur" else pixels


def planted(
    source: studio.Project, images: list[int], folder: Path, options: argparse.Namespace
) -> tuple[studio.Project, dict[int, str]]:
    """A project of copies with the layer `planted`, and the fault of each image that has one."""
    dice, each = np.random.default_rng(options.seed), 2 * max(round(options.share * len(images) / 2), 1)
    # One fault to an eye, so that each false reject has one cause.
    by_eye = {source.identities[images[number]]: number for number in dice.permutation(len(images)).tolist()}
    each = min(each, len(by_eye) // (2 * len(FAULTS)) * 2)
    drawn = dice.permutation(list(by_eye.values()))[: each * len(FAULTS)].reshape(len(FAULTS), -1).tolist()
    faults = {image: fault for fault, own in zip(FAULTS, drawn, strict=True) for image in own}
    (folder / "images").mkdir()
    for number, image in enumerate(images):
        pixels = spoiled(source.pixels(image), faults.get(number), dice)
        cv2.imwrite(str(folder / "images" / f"{number:06}.png"), pixels[..., ::-1] if pixels.ndim == 3 else pixels)
    identities = [source.identities[image] for image in images]
    for first, second in np.reshape(drawn[FAULTS.index("identity")], (-1, 2)).tolist():
        identities[first], identities[second] = identities[second], identities[first]
    project = studio.create_project(folder / "planted.h5", folder / "images")
    rule = replace(project.contents.identity_rule, guessed=False)
    project.apply(Change(identities=dict(enumerate(identities)), identity_rule=rule))
    entries = dict(enumerate(project.entries(studio.segment(project, options.method))))
    for image in drawn[FAULTS.index("boundaries")]:
        if found := usable(entries[image]):
            entries[image] = studio.Distortion(cut=dice.uniform(0.3, 0.7)).apply(found)
    studio.remove_layer(project, options.method)
    project.add_layer(Layer("planted", entries=entries))
    return project, faults


def measure(project: studio.Project, faults: dict[int, str], matcher: studio.Matcher) -> None:
    settings = {"feature": matcher.name, "masks": matcher.masks}
    settings |= {} if matcher.feature.default_shifts is None else {"shifts": matcher.shifts}
    diagnose(project, "planted", matcher=matcher)  # Loads the kernels.
    seconds = []
    for work in (
        lambda: studio.verify(project, "planted", **settings),
        lambda: diagnose(project, "planted", matcher=matcher),
    ):
        forget_cache()
        start, result = time.process_time(), work()
        seconds.append(time.process_time() - start)
    causes = {each.image: each.cause for each in result.false_rejects.images}
    rejects = image_table(project, "planted", columns=["false_rejects"], matcher=matcher)["false_rejects"]
    print(f"\n{matcher}: {result.false_rejects.sentence}")
    right = harmful = 0
    for fault in FAULTS:
        named = Counter(
            causes.get(image, "another image") for image in faults if faults[image] == fault and rejects[image]
        )
        right, harmful = right + named[fault], harmful + named.total()
        mistakes = ", ".join(f"{count} {cause}" for cause, count in named.most_common() if cause != fault)
        print(f"  {fault:<11}{named[fault]:>4} of {named.total():<4}{mistakes}")
    print(f"  {'all':<11}{right:>4} of {harmful:<4}{right / max(harmful, 1):.1%}")
    print("  CPU time with nothing cached: verify {:.1f} s, diagnose {:.1f} s".format(*seconds), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("images", nargs="?", type=Path)
    parser.add_argument("--subjects", choices=("odd", "even", "all"), default="all")
    parser.add_argument("--most", type=int, default=600, help="about how many images to take")
    parser.add_argument("--share", type=float, default=0.02, help="of the images, for each kind of fault")
    parser.add_argument("--method", default="auto", help="the segmenter")
    parser.add_argument("--features", nargs="+", default=["studio", "lg"], help="all but studio as in the paper")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with scratch() as folder:
        path = folder / "source.h5"
        source = (
            studio.create_project(path, options.images)
            if options.images
            else generate_project(path, options.most // 5, 5, 1)
        )
        images = chosen_images(source, options.subjects, options.most)
        project, faults = planted(source, images, folder, options)
        print(f"{len(images):,} images, {len(faults)} of them with a planted fault")
        for feature in options.features:
            measure(project, faults, studio.Matcher.of() if feature == "studio" else studio.Matcher.paper(feature))


if __name__ == "__main__":
    main()
