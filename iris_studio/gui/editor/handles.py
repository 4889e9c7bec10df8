"""What can be grabbed on the eye, and how it looks."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter, QPen

from iris_studio.geometry.boundaries import Point, rotation
from iris_studio.geometry.editing import LIDS, RIMS, Action, Grip, Part, lid_points, side_of
from iris_studio.geometry.knots import knots_of
from iris_studio.geometry.segmentation import Segmentation
from iris_studio.geometry.splines import offsets_from
from iris_studio.gui.editor.eye_view import curve_points
from iris_studio.gui.widgets import theme
from iris_studio.gui.widgets.pictures import polygon

# In screen pixels. Handles stand off their boundary, so that a drag on the line itself always scales it.
_STAND_OFF, HANDLE_REACH, _LINE_REACH = 15, 8, 7

HINTS = {
    Action.MOVE: "Drag to move the {}.",
    Action.SCALE: "Drag to scale the {}. Shift-drag reshapes it, and a double click adds a point.",
    Action.STRETCH: "Drag to stretch this side of the {}.",
    Action.TURN: "Drag to turn the {}.",
    Action.RESHAPE: "Drag to reshape the {} here.",
    Action.BEND: "Drag to bend the {}. A double click on its line adds a point.",
    Action.PULL: "Drag to move this point of the {}. A double click or Delete removes it.",
}


def handles(segmentation: Segmentation, selected: Part, scale: float) -> dict[Grip, np.ndarray]:
    """Where each handle is in the image. Earlier ones win where they overlap."""
    places = {Grip(Part.ORIGIN, Action.MOVE): np.array(segmentation.origin)} if segmentation.origin else {}
    places[Grip(Part.CENTRE, Action.MOVE)] = np.array(segmentation.pupil.centre)
    if selected in (*RIMS, *LIDS) and (knots := knots_of(getattr(segmentation, selected))) is not None:
        return places | {Grip(selected, Action.PULL, index): knot for index, knot in enumerate(knots)}
    if selected in RIMS and (rim := getattr(segmentation, selected)).radius > 0.5:
        sides = [side_of(rim, index) for index in range(4)]
        for index, (direction, reach) in enumerate(sides):
            places[Grip(selected, Action.STRETCH, index)] = rim.centre + direction * (reach + _STAND_OFF / scale)
        diagonal = rotation(-np.pi / 4) @ sides[0][0]
        reach = rim.reach(rim.centre, diagonal[None])[0]
        places[Grip(selected, Action.TURN)] = rim.centre + diagonal * (reach + _STAND_OFF / scale)
    if selected in LIDS and getattr(segmentation, selected):
        places |= {
            Grip(selected, Action.BEND, index): point for index, point in enumerate(lid_points(segmentation, selected))
        }
    return places


def grip_at(segmentation: Segmentation, selected: Part, point: Point, scale: float, *, reshape: bool) -> Grip | None:
    """A handle, else a line, else the inside of the pupil or of the ring."""
    for grip, place in handles(segmentation, selected, scale).items():
        if np.hypot(*(place - point)) * scale <= HANDLE_REACH:
            return grip
    distances = {part: _distance(curve_points(segmentation, part), point) * scale for part in (*RIMS, *LIDS)}
    part = min(distances, key=distances.__getitem__)
    if distances[part] <= _LINE_REACH:
        return Grip(part, Action.MOVE if part in LIDS else Action.RESHAPE if reshape else Action.SCALE)
    inside = (
        part
        for part in RIMS
        if getattr(segmentation, part).radius > 0.5 and getattr(segmentation, part).contains(np.array([point]))[0]
    )
    return next((Grip(part, Action.MOVE) for part in inside), None)


def paint_handle(painter: QPainter, grip: Grip, place: np.ndarray, colour: str, *, lit: bool) -> None:
    centre, size = QPointF(*place.tolist()), 5.5 if lit else 4.0
    painter.setPen(QPen(QColor(theme.STAGE), 1))
    painter.setBrush(QColor("white" if lit else colour))
    if grip.action == Action.STRETCH:
        painter.drawRect(QRectF(centre.x() - size, centre.y() - size, 2 * size, 2 * size))
    elif grip.part == Part.ORIGIN:
        painter.drawPolygon(polygon(place + 1.5 * size * np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])))
    elif grip.part == Part.CENTRE:
        painter.setPen(QPen(painter.brush().color(), 1.5))
        for arm in (QPointF(size + 3, 0), QPointF(0, size + 3)):
            painter.drawLine(centre - arm, centre + arm)
    else:
        painter.drawEllipse(centre, size + 0.5, size + 0.5)


def _distance(line: np.ndarray, point: Point) -> float:
    return float(offsets_from(line, point).min(initial=np.inf))
