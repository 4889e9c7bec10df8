"""CVAT for images 1.1: one XML file."""

import math
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError, SubElement, indent, tostring

import numpy as np
from defusedxml.ElementTree import fromstring

from iris_studio.formats.annotations import (
    NOTE,
    WRITTEN_LABELS,
    Annotation,
    Drawing,
    Drawings,
    annotations_of,
    box,
    cropped,
    from_runs,
    joined_note,
    placed,
    run_lengths,
    split_note,
)
from iris_studio.formats.claims import BOUNDARIES, LIDS, Quotation
from iris_studio.formats.curves import curve_text, ellipse, points_of
from iris_studio.formats.pictures import check_size
from iris_studio.formats.reading import Unreadable, number
from iris_studio.formats.sources import SourceFile
from iris_studio.formats.writing import ExportSource
from iris_studio.geometry.raster import Shape
from iris_studio.geometry.segmentation import Failure

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_TEXT_ATTRIBUTE = {"mutable": "False", "input_type": "text", "default_value": "", "values": ""}


def read(file: SourceFile) -> Drawings:
    try:
        root = fromstring(file.text().lstrip())
    except (ParseError, ValueError, LookupError) as error:
        raise Unreadable(f"it is not plain, valid XML ({error})") from error
    if root.find("image") is None and root.find("track") is not None:
        raise Unreadable("it holds video tracks; export it as “CVAT for images 1.1”")
    if root.tag != "annotations":
        raise Unreadable(f"it is XML, but not CVAT's: it begins with <{root.tag[:40]}>")
    for image in root.findall("image"):
        name, records = image.get("name", ""), [(each.get("label", ""), each) for each in image]
        yield Drawing(
            name, f"{file.name}, {name}", "CVAT", records, _annotation, image.get("width"), image.get("height")
        )
    yield Quotation(root.findtext("meta/provenance") or "")


def write(source: ExportSource) -> Iterator[bytes]:
    note_names = {NOTE: ""}
    for entry in filter(None, source.entries):
        curves = filter(None, (getattr(entry, name, None) for name in BOUNDARIES + LIDS))
        for note in [entry.reason] if isinstance(entry, Failure) else map(curve_text, curves):
            note_names |= split_note(note)
    meta = Element("meta")
    SubElement(meta, "provenance").text = source.provenance
    task = SubElement(meta, "task")
    SubElement(task, "name").text = source.layer
    labels = SubElement(task, "labels")
    for role in WRITTEN_LABELS:
        label = SubElement(labels, "label")
        SubElement(label, "name").text = role
        attributes = SubElement(label, "attributes")
        for name in note_names:
            attribute = SubElement(attributes, "attribute")
            for tag, text in {"name": name, **_TEXT_ATTRIBUTE}.items():
                SubElement(attribute, tag).text = text
    yield b'<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n<version>1.1</version>\n' + _xml(meta)
    for index, (image, entry) in enumerate(source.covered()):
        element = Element("image", id=str(index), name=image.name, width=str(image.width), height=str(image.height))
        element.extend([_element(shape) for shape in annotations_of(entry, image)])
        yield _xml(element)
    yield b"</annotations>\n"


def _xml(element: Element) -> bytes:
    indent(element)
    return _NOT_XML.sub(" ", tostring(element, encoding="unicode")).encode() + b"\n"


def _annotation(label: str, element: Element, shape: Shape) -> Annotation:
    given = element.attrib
    value: object = None
    if element.tag == "ellipse":
        x, y, a, b = (number(given[key]) for key in ("cx", "cy", "rx", "ry"))
        value = ellipse(x, y, a, b, math.radians(number(given.get("rotation", "0"))))
    elif element.tag == "box":
        x, y, right, bottom = (number(given[key]) for key in ("xtl", "ytl", "xbr", "ybr"))
        value = box(x, y, right - x, bottom - y, number(given.get("rotation", "0")))
    elif element.tag == "mask":
        left, top, width, height = (int(given[key]) for key in ("left", "top", "width", "height"))
        check_size(width, height)
        patch = from_runs([int(run) for run in given["rle"].split(",")], width * height)
        value = placed(patch.reshape(height, width), left, top, shape)
    elif "points" in given:
        value = points_of([[number(each) for each in point.split(",")] for point in given["points"].split(";")])
    kind = "line" if element.tag == "polyline" else element.tag
    note = joined_note({each.get("name"): each.text for each in element.findall("attribute")})
    return Annotation(label, kind, value, note, given.get("group_id", "").lstrip("0") or None)


def _element(shape: Annotation) -> Element:
    value = shape.value
    given: dict[str, object] = {} if shape.kind == "tag" else {"occluded": 0, "z_order": 0}
    if shape.kind == "ellipse":
        given |= {
            "cx": value.x,
            "cy": value.y,
            "rx": value.a,
            "ry": value.b,
            "rotation": math.degrees(value.tilt) % 360,
        }
    elif shape.kind == "mask":
        patch, left, top = cropped(value)
        runs = ", ".join(map(str, run_lengths(patch.ravel())))
        given |= {"rle": runs, "left": left, "top": top, "width": patch.shape[1], "height": patch.shape[0]}
    elif isinstance(value, np.ndarray):
        given["points"] = ";".join(f"{x},{y}" for x, y in value.tolist())
    tag = "polyline" if shape.kind == "line" else shape.kind
    element = Element(tag, {"label": shape.label, "source": "file"} | {key: str(each) for key, each in given.items()})
    for name, text in split_note(shape.note).items():
        SubElement(element, "attribute", name=name).text = text
    return element
