"""The paper's Figures 10 and 11: single eyes whose captures were not segmented alike.

The eyes are chosen by their boundaries alone, so their scores are a finding and no part of the choice.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from iris_studio.analysis.templates import reader
from iris_studio.geometry.segmentation import usable
from iris_studio.recognition.matcher import Matcher
from iris_studio.recognition.pairs.blocks import Side
from iris_studio.recognition.pairs.reducers import Tally
from iris_studio.review.eye_groups import geometry_groups
from iris_studio.study.execution.engine import Material
from iris_studio.study.execution.measurement import Measurement

STRAYS, CAMPS = "strays", "camps"
"""An eye with one group and single captures apart from it, and one with two groups or more."""

Groups = list[list[int]]
"""One eye's images by their geometry, the largest group first."""


def find_split_eyes(material: Material, layer: str) -> list[Groups]:
    """The eyes whose captures fall into several groups, of which one has a pair. The most unlike limbi come first."""
    contents, found = material.contents, []
    for captures in material.protocol.captures().values():
        shapes = {image: shape for image in captures if (shape := usable(contents.entry(layer, image)))}
        groups = geometry_groups(shapes, reader(material.project, contents))
        if len(groups) > 1 and len(groups[0]) > 1:
            first, second = (np.median([shapes[image].limbus.radius for image in group]) for group in groups[:2])
            found.append((-abs(np.log(first / second)), groups))
    return [groups for _, groups in sorted(found)]


def eye_examples(split: list[Groups], matcher: Matcher, side: Side, tally: Tally) -> dict[str, Any] | None:
    """The first eye of each kind with its scores, and the errors of all split eyes. None if there is no example."""
    threshold = Measurement.of(tally, side).rates.threshold
    eye_of, group_of = np.full((2, len(side.protocol.eyes)), -1)
    for eye, groups in enumerate(split):
        for group, images in enumerate(groups):
            eye_of[images], group_of[images] = eye, group
    first, second, scores = tally.genuine_pairs.T
    kinds = {"within": group_of[first] == group_of[second], "between": group_of[first] != group_of[second]}
    eyes: dict[str, Any] = {}
    for eye, groups in enumerate(split):
        if (kind := CAMPS if len(groups[1]) > 1 else STRAYS) not in eyes:
            own = {name: np.sort(scores[chosen & (eye_of[first] == eye)]) for name, chosen in kinds.items()}
            if all(map(len, own.values())):
                eyes[kind] = {"groups": groups} | {name: matcher.scale.values[own[name]].tolist() for name in own}
    if threshold is None or not eyes:
        return None
    everyone = {name: scores[chosen & (eye_of[first] >= 0)] for name, chosen in kinds.items()}
    errors = {name: [int((own > threshold).sum()), len(own)] for name, own in everyone.items()}
    return {"eyes": eyes, "split": len(split), "rejected": errors}
