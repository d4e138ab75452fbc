"""Pascal VOC: an XML file of boxes for each scan, masks in `SegmentationClass/`, or both."""

import math
from dataclasses import replace
from itertools import count, takewhile
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
from defusedxml.ElementTree import parse

from weldlens.core.dataset import Label, Sample
from weldlens.core.errors import WeldlensError, reading
from weldlens.core.flaw_kinds import plain_name
from weldlens.core.masks import covered, pixel_box
from weldlens.formats.folder import VOC_MASKS, Folder
from weldlens.formats.labels.drawing import Drawing, Labelled, is_yes
from weldlens.formats.labels.masks import read_mask_files

_OWN_BOX_SHARE = 0.8
"""An outline with this much of itself in a box of its class is that box's flaw. People draw the
two apart, so they seldom agree to the pixel."""


def read_voc(folder: Folder) -> Labelled:
    found = read_mask_files(
        folder, [path for path in folder.masks if folder.is_in(path, VOC_MASKS)]
    )
    masked = {sample.path: sample for sample in found.samples}
    if len(masked) < len(found.samples):
        return found  # A scan with two masks, which is refused as labelled twice.
    found.samples = []
    for path in folder.with_suffix(".xml"):
        with reading(path, "VOC labels"):
            root = parse(path).getroot()
            if root is None or root.tag != "annotation":
                continue
            # Files get renamed in pairs, which leaves <filename> stale.
            scan = folder.scan_for(path) or folder.find(root.findtext("filename", ""), near=path)
            if scan is None:
                found.orphans.append(path.name)
            else:
                found.samples.append(_sample(root, scan, masked.pop(scan, None)))
    found.samples += masked.values()
    return found


def _sample(root: Element, scan: Path, masked: Sample | None) -> Sample:
    drawing = Drawing(scan, *(_number(root, f"size/{side}", "0") for side in ("height", "width")))
    items = root.findall(".//object")
    if not items and root.find(".//bndbox") is not None:
        raise WeldlensError("has a <bndbox> that is in no <object>. Export it again.")
    is_cvat = root.findtext("source/annotation") == "Unknown"
    # CVAT puts a flaw in the XML or in the mask, and never in both.
    if is_yes(root.findtext("segmented")) and masked is None and (is_cvat or not items):
        raise WeldlensError(
            "says that its flaws are in a mask, but SegmentationClass has none for it. "
            "Copy the whole export."
        )
    counts_from_zero = (
        is_cvat
        or root.findtext("owner/name") == "Label Studio"
        or "X-AnyLabeling" in root.findtext("source/database", "")
    )
    outlines = list(masked.labels) if masked else []
    for item in items:
        attributes = {
            own.findtext("name", ""): own.findtext("value")
            for own in item.findall("attributes/attribute")
        }
        flags = {child.tag: child.text for child in item} | attributes
        label = _label(item, drawing, float(attributes.get("rotation") or 0), counts_from_zero)
        own = [] if is_cvat else [outline for outline in outlines if _is_in(outline, label)]
        outlines = [outline for outline in outlines if not any(outline is part for part in own)]
        for part in own or [label]:
            drawing.add(replace(part, name=label.name), flags, group=id(item))
    for outline in outlines:
        drawing.add(outline)
    return drawing.sample()


def _is_in(outline: Label, box: Label) -> bool:
    if outline.mask is None or plain_name(outline.name) != plain_name(box.name):
        return False
    return bool(covered([box], pixel_box(outline))[outline.mask].mean() >= _OWN_BOX_SHARE)


def _label(item: Element, drawing: Drawing, degrees: float, counts_from_zero: bool) -> Label:
    name = item.findtext("name", "").strip()
    if not name:
        raise WeldlensError("an <object> has no <name>. Give it its class.")
    numbers = list(takewhile(lambda point: item.findtext(f"polygon/x{point}"), count(1)))
    if numbers:  # Roboflow and X-AnyLabeling.
        points = [[_number(item, f"polygon/{axis}{point}") for axis in "xy"] for point in numbers]
        return drawing.outline(name, np.array(points))
    if item.find("robndbox") is not None:  # roLabelImg.
        x, y, width, height, radians = (
            _number(item, f"robndbox/{key}") for key in ("cx", "cy", "w", "h", "angle")
        )
        corners = [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
        return drawing.box(name, corners, math.degrees(radians))
    if item.find("bndbox") is None:
        raise WeldlensError(
            f'"{name}" has no <bndbox>. Export the labels as COCO, which has outlines.'
        )
    x0, x1 = sorted(_number(item, f"bndbox/{edge}") for edge in ("xmin", "xmax"))
    y0, y1 = sorted(_number(item, f"bndbox/{edge}") for edge in ("ymin", "ymax"))
    # VOC itself counts pixels from 1 and includes both ends.
    first = 0 if counts_from_zero or degrees else 1
    return drawing.box(name, [x0 - first, y0 - first, x1, y1], degrees)


def _number(element: Element, path: str, default: str = "") -> float:
    text = (element.findtext(path) or default).strip()
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise WeldlensError(f'<{path}> is "{text}"; expected a number of pixels.') from None
