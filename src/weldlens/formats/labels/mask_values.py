"""A mask's file as a class number for each pixel, be it grey, in colour or with a palette."""

from pathlib import Path

import numpy as np
from PIL import Image

from weldlens.core.errors import WeldlensError
from weldlens.formats.labels.legend import Legend
from weldlens.formats.pictures import open_picture, orientation, upright

WHITE = 255
"""A flaw in a black-and-white mask; among class numbers, Pascal VOC's value for "ignore"."""
_OTHER_WHITES = (65535, -1)
"""In 16 bits, and in LabelMe's arrays."""
_VOC_BORDER = (224, 224, 192)
"""The colour of 255 in Pascal VOC's palette."""
_BLACK = (0, 0, 0)


def class_values(path: Path, legend: Legend) -> np.ndarray:
    if path.suffix.lower() == ".npy":
        values = np.load(path, allow_pickle=False)
    else:
        with open_picture(path) as image:
            values = upright(_of_picture(image, legend), orientation(image))
    if values.ndim != 2 or (values.dtype.kind == "f" and (values != np.rint(values)).any()):
        raise WeldlensError("does not hold one whole class number for each pixel. Save it so.")
    if values.dtype.itemsize > 1 or values.dtype.kind == "i":
        values = np.where(np.isin(values, _OTHER_WHITES), WHITE, values.astype(np.int32))
    return values


def object_numbers(path: Path) -> np.ndarray:
    """From Pascal VOC's SegmentationObject: a number for each flaw's colour, and 0 for black."""
    with open_picture(path) as image:
        return upright(_packed(np.asarray(image.convert("RGB"))), orientation(image))


def _packed(colours: np.ndarray) -> np.ndarray:
    return (
        colours[..., 0].astype(np.int32) << 16
        | colours[..., 1].astype(np.int32) << 8
        | colours[..., 2]
    )


def _of_picture(image: Image.Image, legend: Legend) -> np.ndarray:
    if image.format == "JPEG":
        raise WeldlensError("JPEG blurs a mask's class numbers. Save masks as PNG.")
    if getattr(image, "n_frames", 1) > 1:
        raise WeldlensError("has several pages. Save one page, with a value for each class.")
    if image.mode == "P":
        return _of_palette(image, legend)
    if len(image.getbands()) == 1:
        return _of_greys(np.asarray(image), legend)
    pixels = np.asarray(image.convert("RGBA"))
    colours, is_shown = pixels[..., :3], pixels[..., 3] > 0
    if not is_shown.all():
        if not colours[is_shown].any():
            return is_shown * np.uint8(WHITE)  # Black paint on a clear layer.
        colours = colours * is_shown[..., None]
    if not np.ptp(colours, axis=2).any():
        return _of_greys(colours[..., 0], legend)
    packed = _packed(colours)
    values = np.zeros(packed.shape, np.int32)
    for code in np.unique(packed).tolist():
        values[packed == code] = _value_of(tuple(code.to_bytes(3)), legend)
    return values


def _of_greys(greys: np.ndarray, legend: Legend) -> np.ndarray:
    """They are class numbers, unless the legend lists every one as a colour."""
    if not legend.colours or greys.dtype != np.uint8:
        return greys
    if any((grey,) * 3 not in legend.colours for grey in np.unique(greys).tolist()):
        return greys
    return np.array([legend.colours.get((grey,) * 3, 0) for grey in range(256)], np.int32)[greys]


def _of_palette(image: Image.Image, legend: Legend) -> np.ndarray:
    """Labelling tools keep the class in the index. Picture editors order a palette as they like."""
    indices = np.asarray(image)
    palette = np.reshape(image.getpalette() or [], (-1, 3)).astype(np.uint8)
    used = {index: tuple(palette[index].tolist()) for index in np.unique(indices).tolist()}
    greys = {colour[0] for colour in used.values()}
    is_grey = all(len(set(colour)) == 1 for colour in used.values())
    if legend.colours and not is_grey:
        lookup = np.zeros(len(palette), np.int32)
        lookup[list(used)] = [_value_of(colour, legend) for colour in used.values()]
        return lookup[indices]
    are_distinct = len(greys) == len(used)
    shows_numbers = greys - {0, WHITE} and greys <= {0, WHITE, *legend.names}
    is_white_first = greys <= {0, WHITE} and palette[0].any() and not np.ptp(palette, axis=1).any()
    if is_grey and are_distinct and (legend.colours or shows_numbers or is_white_first):
        return _of_greys(palette[:, 0][indices], legend)
    if any(colour == _BLACK for index, colour in used.items() if index) and palette[0].any():
        raise WeldlensError(
            "has a palette in which black is not first, so its indices are not class numbers. "
            "Save it in grey, or name its colours in a labelmap.txt."
        )
    return indices


def _value_of(colour: tuple[int, ...], legend: Legend) -> int:
    known = {_BLACK: 0, _VOC_BORDER: WHITE} | legend.colours
    if colour not in known:
        raise WeldlensError(
            f"holds the colour {','.join(map(str, colour))}, which no labelmap.txt names. Add a "
            'line such as "crack:255,0,0::", or save it with the value k for line k of classes.txt.'
        )
    return known[colour]
