"""A decoding plugin for pydicom, through which imagecodecs reads the JPEG family."""

from functools import cache
from typing import TYPE_CHECKING

from pydicom import uid
from pydicom.pixels import get_decoder
from pydicom.pixels.decoders.base import Decoder, DecodeRunner

if TYPE_CHECKING:
    import numpy as np

_SYNTAXES = (
    *uid.JPEGTransferSyntaxes,
    *uid.JPEGLSTransferSyntaxes,
    *uid.JPEG2000TransferSyntaxes,
)
_END_OF_IMAGE = b"\xff\xd9"


@cache
def decoder_for(syntax: uid.UID) -> Decoder:
    """It never depends on which other codecs are installed, so a file reads alike everywhere."""
    if syntax not in _SYNTAXES:
        return get_decoder(syntax)
    decoder = Decoder(syntax)
    decoder.add_plugin("imagecodecs", (__name__, "decode_frame"))
    return decoder


def is_available(syntax: str) -> bool:
    """pydicom asks this of every plugin."""
    return syntax in _SYNTAXES


def decode_frame(stream: bytes, runner: DecodeRunner) -> memoryview:
    """The frame's samples. pydicom then corrects their sign and their colour space."""
    pixels = _decoded(stream, runner)
    if pixels.shape[:2] != (runner.rows, runner.columns):
        raise ValueError(f"a frame has the shape {pixels.shape}, unlike its header")
    runner.set_option("planar_configuration", 0)
    return pixels.astype(runner.pixel_dtype, order="C", copy=False).data


def _decoded(stream: bytes, runner: DecodeRunner) -> "np.ndarray":
    import imagecodecs

    if runner.transfer_syntax in uid.JPEG2000TransferSyntaxes:
        return imagecodecs.jpeg2k_decode(stream)
    # libjpeg would fill the missing rows with grey.
    if _END_OF_IMAGE not in stream:
        raise ValueError("a frame is cut off")
    if runner.transfer_syntax in uid.JPEGLSTransferSyntaxes:
        return imagecodecs.jpegls_decode(stream)
    # The same space in and out leaves colours as they are stored.
    space = "RGB" if runner.samples_per_pixel == 3 else None
    return imagecodecs.jpeg_decode(stream, colorspace=space, outcolorspace=space)
