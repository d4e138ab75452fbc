"""The sizes and places of indications, where the scan can give them."""

from dataclasses import replace

from weldlens.core.indication import Indication
from weldlens.core.scan import Scan
from weldlens.detect.measure.echo import measure_echo
from weldlens.detect.measure.film import measure_on_film
from weldlens.detect.measure.tofd import measure_tofd
from weldlens.physics.tofd import calibrate


def measure(scan: Scan, found: list[Indication]) -> list[Indication]:
    one = (
        measure_on_film
        if scan.modality == "rt"
        else measure_tofd
        if found and calibrate(scan)
        else measure_echo
    )
    axis = scan.columns
    return [
        one(scan, k) if k.outlined else replace(k, position_mm=axis.edge(k.x) if axis else None)
        for k in found
    ]
