"""The queue's filters and orders."""

from collections.abc import Callable

import numpy as np

from iris_studio.analysis.agreement import disagreement, other_layers
from iris_studio.analysis.attributes import attribute_names, attribute_texts
from iris_studio.analysis.image_columns import COLUMNS, Group
from iris_studio.analysis.image_table import ImageTable
from iris_studio.base.parallel import Progress
from iris_studio.geometry.segmentation import usable
from iris_studio.gui.state.open_project import OpenProject
from iris_studio.project.layers import ACCEPTED, FLAGGED
from iris_studio.review.queue import KINDS

HARM, NAME, DISAGREEMENT, PICKED = "harm", "name", "disagreement", "picked"
_STATES = {
    "all": "All images",
    "open": "No verdict yet",
    ACCEPTED: "Accepted",
    FLAGGED: "Flagged",
    "excluded": "Excluded",
    "edited": "Edited",
    "failed": "Failed",
    "uncovered": "Not drawn yet",
    "sketched": "Unfinished drawings",
}
_MOST_VALUES = 24
"""An attribute with more is left to the search box."""


class Filters:
    def __init__(self, opened: OpenProject) -> None:
        self._opened = opened
        self._texts: dict[str, list[str | None]] = {}
        self._values: dict[str, tuple[str, str]] = {}
        self._made_from: tuple[object, object] = None, None

    def offered(self) -> dict[str, str]:
        """Titles, by the filter's name."""
        assessment = self._opened.assessment
        kinds = {reason.kind for item in assessment.queue.values() for reason in item.reasons}
        picked = {PICKED: assessment.picked.title} if assessment.picked else {}
        self._read_attributes()
        values = {name: " = ".join(value) for name, value in self._values.items()}
        return _STATES | picked | {kind: KINDS[kind] for kind in KINDS if kind in kinds} | values

    def passes(self, image: int, choice: str) -> bool:
        """Whether the filter of this name lists the image."""
        opened = self._opened
        contents, viewer = opened.project.contents, opened.viewer
        match choice:
            case "all":
                return True
            case "open":
                return not (viewer.verdict(image).status or image in contents.exclusions)
            case "excluded":
                return image in contents.exclusions
            case "edited":
                return opened.edits.is_edited(image)
            case "failed":
                return (entry := contents.entry(viewer.layer, image)) is not None and usable(entry) is None
            case "uncovered":
                return contents.holder(viewer.layer, image) is None
            case "sketched":
                return bool(opened.sketches.get(viewer.layer, image))
        if choice == PICKED:
            return bool(opened.assessment.picked and image in opened.assessment.picked.images)
        if choice in self._values:
            attribute, value = self._values[choice]
            return self._texts[attribute][image] == value
        item = opened.assessment.queue.get(image)
        return viewer.verdict(image).status == choice or bool(
            item and any(each.kind == choice for each in item.reasons)
        )

    def search(self, text: str) -> Callable[[int], bool]:
        """A test for a part of an image's name, eye or note, or for `attribute=value`."""
        project, viewer, wanted = self._opened.project, self._opened.viewer, text.strip().casefold()
        self._read_attributes()
        attribute, equals, value = (part.strip() for part in wanted.partition("="))
        for name, texts in self._texts.items():
            if equals and name.casefold() == attribute:
                return lambda image: (texts[image] or "").casefold() == value

        def named(image: int) -> bool:
            identity = project.identities[image]
            words = project.images[image].name, identity.label if identity else "", viewer.verdict(image).note
            return wanted in " ".join(words).casefold()

        return named

    def outdated(self) -> bool:
        """Whether the attributes have changed since they were last read."""
        contents = self._opened.project.contents
        return self._made_from[0] is not contents.attributes or self._made_from[1] is not contents.identities

    def _read_attributes(self) -> None:
        if self.outdated():
            contents = self._opened.project.contents
            self._made_from = contents.attributes, contents.identities
            self._texts = {name: attribute_texts(contents, name) for name in attribute_names(contents)}
            values = {
                name: sorted(set(filter(None, texts))) for name, texts in self._texts.items() if name != "subject"
            }
            listed = [(name, value) for name, own in values.items() if 1 < len(own) <= _MOST_VALUES for value in own]
            self._values = {repr(pair): pair for pair in listed}


def orders(opened: OpenProject) -> dict[str, str]:
    """Titles, by the order's name, the default first. All but HARM and NAME are columns of the per-image table."""
    viewer = opened.viewer
    disputed = {DISAGREEMENT: "Disagreement"}
    offered = disputed if opened.layers.sources else {}
    if not viewer.blind:
        offered = offered | {HARM: "Most harm"}
    if viewer.layer and not viewer.blind:
        offered |= {"f": "Lowest F"} if viewer.truth not in (None, viewer.layer) else {}
        offered |= disputed if other_layers(opened.project.contents, viewer.layer, viewer.truth) else {}
        offered |= {name: column.title for name, column in COLUMNS.items() if column.group == Group.QUALITY}
    return offered | {NAME: "By name"}


class SortValues:
    """Works out the values that the queue is sorted by. After an edit, only that image's is redone."""

    def __init__(self, opened: OpenProject) -> None:
        self._opened = opened
        self._table: ImageTable | None = None

    def work(self, name: str) -> Callable[[Progress], np.ndarray]:
        project, viewer, sources = self._opened.project, self._opened.viewer, self._opened.layers.sources
        contents = project.contents
        if name == DISAGREEMENT and sources:
            return lambda progress: disagreement(contents, sources, progress)
        table = ImageTable(project, viewer.layer or "", truth=viewer.truth, contents=contents, earlier=self._table)
        self._table = table
        return lambda progress: table.column(name, progress)


def worst_first(name: str, values: np.ndarray) -> list[int]:
    """The images by a column. Those without a value come last."""
    return np.argsort(values if COLUMNS[name].worst == "lowest" else -values, kind="stable").tolist()
