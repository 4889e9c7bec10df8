"""A segmenter that learns from a layer's corrected images."""

from __future__ import annotations

import hashlib
import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from iris_studio.base.errors import StudioError, WouldOverwrite
from iris_studio.base.parallel import Progress, part_of, silent
from iris_studio.geometry.segmentation import usable
from iris_studio.project.changes import Change
from iris_studio.project.contents import Contents
from iris_studio.project.image_files import check_images
from iris_studio.project.layers import ACCEPTED, FLAGGED, Layer
from iris_studio.project.project import Project
from iris_studio.project.segmenting import LESSONS, segment
from iris_studio.project.store.disk import replacing

if TYPE_CHECKING:
    from iris_studio.segmenters.learning.corrections import Learned

BIOMETRIC = "The model derives from these people's eyes. Keep it as carefully as the images."


def examples_in(contents: Contents, layer: str) -> list[int]:
    """The images to learn from: those with boundaries, unless they are excluded or flagged.

    A segmenter's own results teach it nothing, so of those only the corrected and the accepted count.
    """
    verdicts = contents.verdicts(layer)

    def counts(image: int) -> bool:
        status, holder = verdicts[image].status if image in verdicts else "", contents.holder(layer, image)
        vouched = holder and (status == ACCEPTED or "method" not in holder.settings)
        return bool(vouched and status != FLAGGED and usable(contents.entry(layer, image)))

    return [image for image in range(len(contents.images)) if image not in contents.exclusions and counts(image)]


def learn(
    project: Project, layer: str, out: str | os.PathLike[str], *, overwrite: bool = False, progress: Progress = silent
) -> Learned:
    """Tune `auto` to a layer's examples, and write the model for `segment(project, model=out)`.

    Parameters
    ----------
    layer
        Its images with boundaries are the examples. Of a segmenter's layer only the corrected and accepted ones are.
    out
        The ONNX file to write. It derives from biometric data.

    Returns
    -------
    Learned
        `before` and `after` are the mean F on held-out examples. Unless it `gained`, the model is `auto`'s own.
    """
    from iris_studio.segmenters.learning import corrections

    out, name = Path(out), project.layer(layer).name
    if out.resolve() == project.path or not out.resolve().parent.is_dir() or out.is_dir():
        raise StudioError(f"{out}: the model needs a file of its own, in a folder that exists.")
    if out.exists() and not overwrite:
        raise WouldOverwrite(f"{out} exists already. Choose another name, or ask to overwrite.")
    check_images(project)
    contents = project.contents
    images, subjects = examples_in(contents, name), _subjects(contents)
    if len(images) < corrections.FEWEST_EXAMPLES:
        raise StudioError(
            f"Learning needs at least {corrections.FEWEST_EXAMPLES} drawn, imported, corrected or accepted images, "
            f"and “{name}” has {len(images)}."
        )
    examples = [
        corrections.Example(partial(project.pixels, image), entry, subjects[image])
        for image in images
        if (entry := contents.entry(name, image))
    ]
    rest = [subjects[image] for image in sorted(set(range(len(subjects))) - set(images) - contents.exclusions)]
    learned = corrections.learn(examples, progress, rest=rest)
    try:
        with replacing(out) as file:
            file.write(learned.model)
    except OSError as error:
        raise StudioError(f"{out}: cannot be written ({error.strerror}).") from error
    if learned.gained:
        lesson = {"layer": name, "images": [contents.images[image].digest for image in images]}
        project.remember(settings={LESSONS + hashlib.sha256(learned.model).hexdigest(): lesson})
    return learned


def learn_and_segment(project: Project, layer: str, progress: Progress = silent) -> tuple[Learned, Path, str | None]:
    """One round of the window's Learn: the result, the model's file beside the project, and the layer to go on in.

    That layer holds the examples as they were, over the model's results for the rest. Without a gain there is no new
    layer and no file.
    """
    project.require_writer()
    name = project.free_name("learned")
    files = (project.path.with_name(f"{project.path.stem} {name}{f' ({n})' * (n > 1)}.onnx") for n in range(1, 10_000))
    model = next(file for file in files if not file.exists())
    learned = learn(project, layer, model, progress=part_of(progress, 0, 0.6))
    if not learned.gained:
        model.unlink()
        return learned, model, None
    base = segment(project, model=model, layer=name, processes=True, progress=part_of(progress, 0.6, 1))
    contents = project.contents
    images = examples_in(contents, layer)
    going_on = Layer(
        project.free_name(f"{base} edited"),
        contents.layers[layer].role,
        entries={image: entry for image in images if (entry := contents.entry(layer, image))},
        provenances={image: record for image in images if (record := contents.provenance_of(layer, image))},
        verdicts={image: verdict for image, verdict in contents.verdicts(layer).items() if image in images},
        base=base,
        editable=True,
        author=project.author,
        scores_seen=contents.scores_seen(layer),
    )
    project.apply(Change(layers={going_on.name: going_on}))
    return learned, model, going_on.name


def worth_correcting(contents: Contents, layer: str, count: int = 10) -> list[int]:
    """The images of a layer whose correction would teach most, the best first."""
    from iris_studio.segmenters.learning.corrections import next_to_correct

    judged = {image for image, verdict in contents.verdicts(layer).items() if verdict.status} | contents.exclusions
    entries = {
        image: entry
        for image in range(len(contents.images))
        if image not in judged
        if (entry := contents.entry(layer, image))
    }
    return next_to_correct(entries, _subjects(contents), examples_in(contents, layer), count)


def _subjects(contents: Contents) -> list[str | None]:
    return [identity.subject if identity else None for identity in contents.identities]
