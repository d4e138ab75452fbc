"""CVAT for images 1.1: one XML file for many scans."""

from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
from defusedxml.ElementTree import parse

from weldlens.core.dataset import Label, Sample
from weldlens.core.errors import WeldlensError, reading
from weldlens.formats.folder import Folder
from weldlens.formats.labels.drawing import Drawing, Labelled
from weldlens.formats.labels.shapes import from_runs, mask_label


def read_cvat(folder: Folder) -> Labelled:
    found = Labelled()
    for path in folder.with_suffix(".xml"):
        with reading(path, "XML labels"):
            root = parse(path).getroot()
            if root is None or root.tag != "annotations":
                continue
            if root.find("track") is not None:
                raise WeldlensError('holds video tracks. Export the task as "CVAT for images".')
            for image in root.findall("image"):
                name = image.attrib["name"]
                # A project's export keeps each subset's pictures in a folder of that name.
                if scan := folder.find(f"{image.get('subset', '')}/{name}", near=path):
                    found.samples.append(_sample(image, scan))
                else:
                    found.orphans.append(name)
    return found


def _sample(image: Element, scan: Path) -> Sample:
    drawing = Drawing(scan, image.get("height"), image.get("width"))
    for item in image:
        flags = {own.get("name", ""): own.text for own in item.findall("attribute")}
        # CVAT's group 0 means no group.
        group = None if item.tag == "tag" else int(item.get("group_id") or 0) or None
        drawing.add(_label(item, drawing), flags, group)
    return drawing.sample()


def _label(item: Element, drawing: Drawing) -> Label:
    name, degrees = item.attrib["label"], float(item.get("rotation") or 0)

    def numbers(*keys: str) -> list[float]:
        return [float(item.attrib[key]) for key in keys]

    match item.tag:
        case "tag":
            return Label(name)
        case "box":
            return drawing.box(name, numbers("xtl", "ytl", "xbr", "ybr"), degrees)
        case "ellipse":
            return drawing.ellipse(name, numbers("cx", "cy"), numbers("rx", "ry"), degrees)
        case "polygon" | "polyline":
            points = np.array([pair.split(",") for pair in item.attrib["points"].split(";")], float)
            return drawing.outline(name, points, closed=item.tag == "polygon")
        case "mask":
            x, y, width, height = map(int, numbers("left", "top", "width", "height"))
            drawing.box(name, [x, y, x + width, y + height])  # Refuses one far off the picture.
            runs = [int(run) for run in item.attrib["rle"].split(",")]
            mask = from_runs(name, runs, width * height).reshape(height, width)
            return mask_label(name, mask, x, y, drawing.shape)
        case other:
            raise WeldlensError(
                f'"{name}" is drawn as <{other}>, which outlines no flaw. '
                "Draw a box, ellipse, polygon, polyline or mask."
            )
