"""CVAT for images 1.1: one XML file."""

import math
import re
from collections.abc import Iterator
from functools import partial
from xml.etree.ElementTree import Element, ParseError, SubElement, indent, tostring

import numpy as np
from defusedxml.ElementTree import fromstring

from iris_studio.formats import shapes
from iris_studio.formats.claims import Claim, Findings, Parts
from iris_studio.formats.curves import ellipse, points_of
from iris_studio.formats.images import ImageInfo, check_size
from iris_studio.formats.reading import Unreadable, number
from iris_studio.formats.shapes import NOTE, Shape
from iris_studio.formats.sources import SourceFile
from iris_studio.formats.writing import ExportSource

_NOT_XML = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")


def read(file: SourceFile) -> Findings:
    try:
        root = fromstring(file.read().lstrip())
    except (ParseError, ValueError, LookupError) as error:
        raise Unreadable(f"it is not plain, valid XML ({error})") from error
    if root.find("image") is None and root.find("track") is not None:
        raise Unreadable("it holds video tracks; export it as “CVAT for images 1.1”")
    labelled = [
        (image, [each for each in image if shapes.role_of(each.get("label", ""))]) for image in root.findall("image")
    ]
    if not any(found for _, found in labelled):
        raise shapes.no_iris([each.get("label", "") for each in root.findall("image/*")])
    for image, found in labelled:
        if found:
            yield Claim(image.get("name", ""), f"{file.name}, {image.get('name')}", partial(_parts, image, found))
    if provenance := root.findtext("meta/provenance"):
        yield f"Provenance: {provenance}"


def write(source: ExportSource) -> Iterator[bytes]:
    meta = Element("meta")
    SubElement(meta, "provenance").text = source.provenance
    task = SubElement(meta, "task")
    SubElement(task, "name").text = source.layer
    labels = SubElement(task, "labels")
    for role in shapes.LABELS:
        label = SubElement(labels, "label")
        SubElement(label, "name").text = role
        attribute = SubElement(SubElement(label, "attributes"), "attribute")
        for tag, text in {
            "name": NOTE,
            "mutable": "False",
            "input_type": "text",
            "default_value": "",
            "values": "",
        }.items():
            SubElement(attribute, tag).text = text
    yield b'<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n<version>1.1</version>\n' + _xml(meta)
    for index, (image, entry) in enumerate(source.covered()):
        element = Element("image", id=str(index), name=image.name, width=str(image.width), height=str(image.height))
        element.extend([_element(shape) for shape in shapes.to_shapes(entry, image)])
        yield _xml(element)
    yield b"</annotations>\n"


def _xml(element: Element) -> bytes:
    indent(element)
    return _NOT_XML.sub(b" ", tostring(element, encoding="unicode").encode()) + b"\n"


def _parts(element: Element, found: list[Element], image: ImageInfo) -> Parts:
    with shapes.structure_of("CVAT"):
        shapes.check_drawn_on(image, element.get("width"), element.get("height"))
        return shapes.to_parts([_shape(each, image) for each in found], image)


def _shape(element: Element, image: ImageInfo) -> Shape:
    given = element.attrib
    value: object = None
    if element.tag == "ellipse":
        x, y, a, b = (number(given[key]) for key in ("cx", "cy", "rx", "ry"))
        value = ellipse(x, y, a, b, math.radians(number(given.get("rotation", "0"))))
    elif element.tag == "mask":
        left, top, width, height = (int(given[key]) for key in ("left", "top", "width", "height"))
        check_size(width, height)
        patch = shapes.from_runs([int(run) for run in given["rle"].split(",")], width * height)
        value = shapes.placed(patch.reshape(height, width), left, top, image)
    elif "points" in given:
        value = points_of([[number(each) for each in point.split(",")] for point in given["points"].split(";")])
    kind = "line" if element.tag == "polyline" else element.tag
    return Shape(given["label"], kind, value, element.findtext(f"attribute[@name='{NOTE}']") or "")


def _element(shape: Shape) -> Element:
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
        patch, left, top = shapes.cropped(value)
        runs = ", ".join(map(str, shapes.run_lengths(patch.ravel())))
        given |= {"rle": runs, "left": left, "top": top, "width": patch.shape[1], "height": patch.shape[0]}
    elif isinstance(value, np.ndarray):
        given["points"] = ";".join(f"{x},{y}" for x, y in value.tolist())
    tag = "polyline" if shape.kind == "line" else shape.kind
    element = Element(tag, {"label": shape.label, "source": "file"} | {key: str(each) for key, each in given.items()})
    if shape.note:
        SubElement(element, "attribute", name=NOTE).text = shape.note
    return element
