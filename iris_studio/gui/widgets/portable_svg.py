"""Makes Qt's SVG look the same in every program."""

import re
from pathlib import Path
from xml.etree import ElementTree

from PySide6.QtCore import QPointF
from PySide6.QtGui import QTransform

_NUMBER = r"[-+]?[\d.]+(?:e[-+]?\d+)?"
_COORDINATES = ("d", "points")


def make_portable(path: Path) -> None:
    """Rewrite a file that Qt has just written.

    Qt draws a curve in its data's units, and marks its stroke as not to be scaled. Many editors and slide programs
    ignore that mark, and paint the whole plot with one huge line. So such curves move into the page's units.
    """
    ElementTree.register_namespace("", "http://www.w3.org/2000/svg")
    ElementTree.register_namespace("xlink", "http://www.w3.org/1999/xlink")
    drawing = ElementTree.parse(path)
    for element in drawing.iter():
        if family := element.get("font-family"):
            element.set("font-family", f"{family}, sans-serif")
        if "transform" in element.attrib and any(map(_unscaled, element)):
            _flatten(element)
    drawing.write(path, encoding="utf-8", xml_declaration=True)


def _unscaled(element: ElementTree.Element) -> bool:
    return element.get("vector-effect") == "non-scaling-stroke" and any(map(element.get, _COORDINATES))


def _flatten(group: ElementTree.Element) -> None:
    matrix = group.attrib.pop("transform")
    transform = QTransform(*map(float, re.findall(_NUMBER, matrix)))

    def moved(point: re.Match[str]) -> str:
        place = transform.map(QPointF(float(point[1]), float(point[2])))
        return f"{place.x():.2f},{place.y():.2f}"

    for child in group:
        if _unscaled(child):
            del child.attrib["vector-effect"]
            name = next(filter(child.get, _COORDINATES))
            child.set(name, re.sub(f"({_NUMBER}),({_NUMBER})", moved, child.attrib[name]))
        else:
            child.set("transform", f"{matrix} {child.get('transform', '')}".strip())
