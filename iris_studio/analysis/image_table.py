"""The one table of everything that is known of each image. The window, the queue and the exports read it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from iris_studio.analysis import image_errors
from iris_studio.analysis.accuracy import measured, shared_entries
from iris_studio.analysis.agreement import LayerAgreement, other_layers
from iris_studio.analysis.image_columns import COLUMNS, DISTANCE_COLUMNS, Column, Group
from iris_studio.analysis.pairing import ALL_PAIRS, Pairing
from iris_studio.analysis.quality import measure_quality
from iris_studio.analysis.rows import RowMemory
from iris_studio.analysis.scenario import Scenario
from iris_studio.analysis.templates import checked_contents
from iris_studio.analysis.verification import Verification, doubt_about, score_layer
from iris_studio.base.errors import StudioError
from iris_studio.base.parallel import Progress, part_of, silent
from iris_studio.evaluation.accuracy import Agreement
from iris_studio.evaluation.discarding import DiscardCurve, discard_curve
from iris_studio.evaluation.distances import Distances
from iris_studio.evaluation.quality import Quality
from iris_studio.geometry.segmentation import Entry, Segmentation, usable
from iris_studio.project.contents import Contents
from iris_studio.project.project import Project
from iris_studio.recognition.gallery import Gallery
from iris_studio.recognition.matcher import Matcher

_GEOMETRY = [name for name, column in COLUMNS.items() if column.group == Group.GEOMETRY]


class ImageTable:
    """A row for each image, in one state of a project. A column is worked out when it is first asked for."""

    def __init__(
        self,
        project: Project,
        layer: str,
        *,
        truth: str | None = None,
        matcher: Matcher | None = None,
        scores: str | None = None,
        pairing: Pairing = ALL_PAIRS,
        contents: Contents | None = None,
        earlier: ImageTable | None = None,
    ) -> None:
        """See `image_table`.

        Parameters
        ----------
        contents
            The state of the project; by default its present one.
        earlier
            A table from before an edit. Its rows are reused for the images that have not changed.
        """
        self.project, self.contents = project, contents or checked_contents(project)
        self.layer, self.truth = project.layer(layer).name, truth and project.layer(truth).name
        self._scenario = Scenario(layer, matcher or Matcher.of(), pairing=pairing, scores=scores)
        self._memory: RowMemory = earlier._memory if earlier else RowMemory()
        others = other_layers(self.contents, layer, truth)
        self._others: LayerAgreement = LayerAgreement(
            self.contents, others, against=layer, earlier=earlier._others if earlier else None
        )
        self._values: dict[str, np.ndarray] = {}
        self._distances_too = False
        """Whether they will be wanted, so that one pass over the regions serves all of accuracy."""
        self._scored: tuple[Gallery, int | None] | None = None
        absent = [Group.ACCURACY] * (truth is None) + [Group.LAYERS] * (not others)
        self.columns = {name: column for name, column in COLUMNS.items() if column.group not in absent}
        """Those that it can give, by name."""
        for title, values in self.contents.attributes.items():
            name, numeric = title, not any(isinstance(value, str) for value in values)
            while name in COLUMNS or name in self.columns:
                name = f"attribute_{name}"
            self.columns[name] = Column(title, Group.ATTRIBUTES, ".12g" * numeric)

    @cached_property
    def chosen(self) -> np.ndarray:
        """The numbers of the images that the protocol speaks of. Columns have a row for the others too."""
        return np.flatnonzero(self._scenario.pairing.chosen(self.contents))

    def column(self, name: str, progress: Progress = silent) -> np.ndarray:
        """(images,), read-only. Numbers are floats with NaN for no value, flags are bool, and text is object."""
        if name not in self._values:
            self._require(name)
            values = self._computed(name, progress)
            values.flags.writeable = False
            self._values[name] = values
        return self._values[name]

    def as_dict(self, names: Sequence[str] | None = None, progress: Progress = silent) -> dict[str, np.ndarray]:
        """These columns, or else all, as arrays of the caller's own."""
        names = list(self.columns if names is None else names)
        for name in names:
            self._require(name)
        self._distances_too |= any(name in DISTANCE_COLUMNS for name in names)
        return {
            name: self.column(name, part_of(progress, done / len(names), (done + 1) / len(names))).copy()
            for done, name in enumerate(names)
        }

    def discard_curve(self, name: str, *, worst: str | None = None, progress: Progress = silent) -> DiscardCurve:
        """See `error_against_discard`."""
        self._require(name)
        if worst not in (None, "lowest", "highest"):
            raise StudioError(f"The worst values are the “lowest” or the “highest”, not “{worst}”.")
        values = self.column(name, part_of(progress, 0, 0.5))
        if values.dtype == object:
            raise StudioError(f"“{self.columns[name].title}” holds text, so no image is worse than another by it.")
        gallery, threshold = self._scores(part_of(progress, 0.5, 1))
        if threshold is None:
            raise StudioError("There are no error rates: they need identities that give genuine and imposter pairs.")
        outcomes = image_errors.genuine_outcomes(gallery, threshold)
        return discard_curve(values.astype(float), *outcomes, worst=worst or self.columns[name].worst)

    def _require(self, name: str) -> None:
        if name in self.columns:
            return
        if name in COLUMNS:
            lacking = "a ground truth" if COLUMNS[name].group == Group.ACCURACY else "another layer to compare with"
            raise StudioError(f"The column “{name}” needs {lacking}.")
        raise StudioError(f"There is no column “{name}”. They are: {', '.join(self.columns)}.")

    def _computed(self, name: str, progress: Progress) -> np.ndarray:
        column = self.columns[name]
        match column.group:
            case Group.IMAGE:
                return self._described(name)
            case Group.GEOMETRY:
                return self._rows(Group.GEOMETRY, [self.layer], self._geometry)[:, _GEOMETRY.index(name)]
            case Group.QUALITY:
                return self._quality(progress)[:, Quality._fields.index(name)]
            case Group.ACCURACY:
                return self._accuracy(name, progress)
            case Group.SCORES:
                return self._of_scores(name, progress)
            case Group.LAYERS:
                return 1 - np.ma.masked_invalid(self._others.f(progress)).mean(axis=1).filled(np.nan)
            case Group.ATTRIBUTES:
                return np.array(self.contents.attributes[column.title], float if column.style else object)

    def _rows(self, kind: object, layers: list[str], compute: Callable[[list[int]], np.ndarray]) -> np.ndarray:
        contents = self.contents
        inputs = [
            (info, image in contents.exclusions, *[contents.entry(layer, image) for layer in layers])
            for image, info in enumerate(contents.images)
        ]
        return self._memory.rows(kind, inputs, compute)

    def _described(self, name: str) -> np.ndarray:
        contents, images = self.contents, range(len(self.contents.images))
        if name == "excluded":
            return ~contents.included()
        if name == "failed":
            return self._rows(name, [self.layer], self._failures)
        if name == "image":
            return np.array([info.name for info in contents.images], object)
        if name in ("subject", "eye"):
            return np.array([identity and getattr(identity, name) for identity in contents.identities], object)
        return np.array([getattr(contents.verdict(self.layer, image), name) for image in images], object)

    def _failures(self, images: list[int]) -> np.ndarray:
        entries = (self.contents.entry(self.layer, image) for image in images)
        return np.array([entry is not None and usable(entry) is None for entry in entries], bool)

    def _geometry(self, images: list[int]) -> np.ndarray:
        return np.array([_geometry(self.contents.entry(self.layer, image)) for image in images], float)

    def _quality(self, progress: Progress) -> np.ndarray:
        def compute(images: list[int]) -> np.ndarray:
            return measure_quality(self.project.store, self.contents, self.layer, progress, images=images).table[images]

        # Where the files are is an input too, so that an unreadable image is tried again after a relink.
        return self._rows((Group.QUALITY, hash(tuple(self.contents.locations))), [self.layer], compute)

    def _accuracy(self, name: str, progress: Progress) -> np.ndarray:
        contents, layer, truth = self.contents, self.layer, str(self.truth)
        in_pixels = self._distances_too or name in DISTANCE_COLUMNS
        if name == "copied":
            copies = shared_entries(contents, layer, truth)
            return np.isin(np.arange(len(contents.images)), copies) & ~np.isnan(self.column("f", progress))

        def compute(images: list[int]) -> np.ndarray:
            result = measured(contents, layer, truth, progress, images=images, distances=in_pixels)
            return np.hstack([result.table, result.known_distances])[images]

        place = (Agreement._fields + Distances._fields).index(DISTANCE_COLUMNS.get(name, name))
        return self._rows((Group.ACCURACY, in_pixels), [layer, truth], compute)[:, place]

    def _scores(self, progress: Progress) -> tuple[Gallery, int | None]:
        """The gallery, and the EER's threshold if there is one."""
        if self._scored is None:
            scored = score_layer(self.project, self.contents, self._scenario, progress)
            doubt = doubt_about(self.project, self.contents, self.layer, scored, progress)
            scored.gallery.tally()
            self._scored = scored.gallery, Verification.of(scored, self.contents, doubt).rates.threshold
        return self._scored

    def _of_scores(self, name: str, progress: Progress) -> np.ndarray:
        gallery, threshold = self._scores(progress)
        if name == "mean_genuine_distance":
            return image_errors.mean_genuine_distance(gallery)
        if threshold is None:
            return np.full(len(self.contents.images), np.nan)
        if name == "false_rejects":
            return image_errors.false_rejects(gallery, threshold)
        return image_errors.false_accepts(gallery, threshold, progress)


def _geometry(entry: Entry | None) -> Sequence[float | None]:
    if not isinstance(entry, Segmentation):
        return [None] * len(_GEOMETRY)
    return *entry.pupil.centre, entry.pupil.radius, *entry.limbus.centre, entry.limbus.radius, entry.confidence


def image_table(
    project: Project,
    layer: str,
    *,
    truth: str | None = None,
    columns: Sequence[str] | None = None,
    matcher: Matcher | None = None,
    scores: str | None = None,
    pairing: Pairing = ALL_PAIRS,
    progress: Progress = silent,
) -> dict[str, np.ndarray]:
    """Everything that is known of each image, as `pandas.DataFrame` takes it.

    Parameters
    ----------
    truth
        A layer to score against, for the columns of accuracy.
    columns
        Names from docs/measures.md; by default all. Only these are worked out. `image` always comes first.
    matcher
        For the columns of scores; by default `Matcher.of()`.
    scores
        The name of outside scores, to take the matcher's place.
    pairing
        The protocol. Only its images have a row, and only its pairs count.

    Returns
    -------
    dict of (images,) ndarray
        Numbers are floats with NaN for no value, flags are bool, and text is object with None for no value.
    """
    names = None if columns is None else ["image", *([columns] if isinstance(columns, str) else columns)]
    table = ImageTable(project, layer, truth=truth, matcher=matcher, scores=scores, pairing=pairing)
    chosen = table.chosen
    return {name: values[chosen] for name, values in table.as_dict(names, progress).items()}


def error_against_discard(
    project: Project,
    layer: str,
    column: str,
    *,
    worst: str | None = None,
    truth: str | None = None,
    matcher: Matcher | None = None,
    scores: str | None = None,
    pairing: Pairing = ALL_PAIRS,
    progress: Progress = silent,
) -> DiscardCurve:
    """The FRR that is left as the worst images by one column are discarded, at the threshold of the whole set's EER.

    Parameters
    ----------
    column
        Any of `image_table`'s that holds numbers.
    worst
        Whether its `lowest` or its `highest` values go first. By default its own bad end does.
    truth, matcher, scores, pairing
        As in `image_table`.
    """
    table = ImageTable(project, layer, truth=truth, matcher=matcher, scores=scores, pairing=pairing)
    return table.discard_curve(column, worst=worst, progress=progress)
