"""The sizes and places of indications, where the scan can give them."""

from dataclasses import replace

from weldlens.core.film_layout import FilmLayout
from weldlens.core.indication import Indication
from weldlens.core.scan import Scan
from weldlens.detect.film.shipped import film_layout
from weldlens.inspection.measure.echo import measure_echo
from weldlens.inspection.measure.film import measure_on_film
from weldlens.inspection.measure.tofd import measure_tofd
from weldlens.physics.tofd import calibrate


def measure(
    scan: Scan, found: list[Indication], layout: FilmLayout | None = None
) -> list[Indication]:
    """`layout` is a radiograph's, if its detector has already worked one out."""
    if scan.modality == "rt":
        return [measure_on_film(scan, call, layout or film_layout(scan)) for call in found]
    one = measure_tofd if found and calibrate(scan) else measure_echo
    axis = scan.columns
    return [
        one(scan, call)
        if call.outlined
        else replace(call, position_mm=axis.edge(call.x) if axis else None)
        for call in found
    ]
