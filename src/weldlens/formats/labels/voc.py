"""Pascal VOC: one XML file per scan, with 1-based inclusive boxes."""

from xml.etree.ElementTree import Element

from defusedxml.ElementTree import parse

from weldlens.core.dataset import Label, Sample
from weldlens.core.errors import WeldlensError, reading
from weldlens.formats.folder import Folder
from weldlens.formats.labels.shapes import Labelled, box_label, checked_shape


def read_voc(folder: Folder) -> Labelled | None:
    found = Labelled()
    for path in folder.with_suffix(".xml"):
        with reading(path, "VOC labels"):
            root = parse(path).getroot()
            if root is None or root.tag != "annotation":
                continue
            # Files get renamed in pairs, which leaves <filename> stale.
            scan = folder.scan_for(path) or folder.find(root.findtext("filename", ""), near=path)
            if scan is None:
                found.orphans.append(path.name)
                continue
            size = [_number(root, f"size/{side}", "0") for side in ("height", "width")]
            shape = checked_shape(scan, *size)
            labels = tuple(_label(item, shape) for item in root.findall("object"))
            found.samples.append(Sample(scan, labels))
    return found if found.samples or found.orphans else None


def _label(item: Element, shape: tuple[int, int]) -> Label:
    name = item.findtext("name", "").strip()
    if not name:
        raise WeldlensError("an <object> has no <name>. Give it its class.")
    x0, x1 = sorted(_number(item, f"bndbox/{edge}") for edge in ("xmin", "xmax"))
    y0, y1 = sorted(_number(item, f"bndbox/{edge}") for edge in ("ymin", "ymax"))
    return box_label(name, [x0 - 1, y0 - 1, x1, y1], shape)


def _number(element: Element, path: str, default: str = "") -> float:
    text = (element.findtext(path) or default).strip()
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise WeldlensError(f'<{path}> is "{text}"; expected a number of pixels.') from None
