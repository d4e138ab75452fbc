"""A segmentation network as a detector: tiles, blending, regions."""

from dataclasses import dataclass

import cv2
import numpy as np

from weldlens.core.indication import Findings, Indication
from weldlens.core.scan import Scan
from weldlens.detect.model import Model
from weldlens.detect.preprocess import tile_source
from weldlens.detect.regions import peaks
from weldlens.detect.tiling import spans

CLASS_STRIDE = 8


@dataclass(frozen=True)
class FlawMap:
    flaw: np.ndarray
    """The probability of any flaw at each pixel, as 0 to 255."""
    classes: np.ndarray
    """Logits of which flaw it would be, one cell per `CLASS_STRIDE` pixels."""


class Segmenter(Model):
    def search(self, scan: Scan) -> Findings:
        return Findings(self.indications(self.flaw_map(scan)))

    def flaw_map(self, scan: Scan) -> FlawMap:
        source, tiling = tile_source(scan, self.card), self.card.tiling
        assert tiling is not None
        rows, columns = (
            spans(side, size=size, overlap=tiling.overlap, fixed=tiling.fixed)
            for side, size in zip(scan.shape, (tiling.rows, tiling.columns), strict=True)
        )
        height, width = (side[-1].start + side[-1].size for side in (rows, columns))
        flaw = np.zeros((height, width), np.uint8)
        cells = (len(self.classes), height // CLASS_STRIDE, width // CLASS_STRIDE)
        classes = np.zeros(cells, np.float16)
        for row in rows:
            for column in columns:
                y, x = row.start, column.start
                tile = source.tile(y, x, row.size, column.size)
                ((tile_flaw,),), (tile_classes,) = self.network(tile[None])
                if len(rows) > 1 or len(columns) > 1:
                    weights = np.outer(row.weights, column.weights)
                    tile_flaw *= weights
                    middle = CLASS_STRIDE // 2
                    tile_classes *= weights[middle::CLASS_STRIDE, middle::CLASS_STRIDE]
                target = flaw[y : y + row.size, x : x + column.size]
                cv2.add(target, cv2.convertScaleAbs(tile_flaw, alpha=255), dst=target)
                classes[:, _cells(y, y + row.size), _cells(x, x + column.size)] += tile_classes
        flaw = flaw[: scan.shape[0], : scan.shape[1]]
        if scan.valid is not None:
            flaw *= scan.valid
        return FlawMap(flaw, classes)

    def indications(self, found: FlawMap) -> list[Indication]:
        rule = self.card.outlining
        result = []
        for (x, y, mask), _ in peaks(
            found.flaw,
            floor=int(255 * rule.floor),
            share_of_peak=rule.share_of_peak,
            min_area_px=rule.min_area_px,
        ):
            ys, xs = np.nonzero(mask)
            votes = found.classes[:, (ys + y) // CLASS_STRIDE, (xs + x) // CLASS_STRIDE]
            name = self.classes[int(votes.sum(axis=1, dtype=np.float32).argmax())]
            # The mean, since the peak is near 1 for doubtful regions too.
            score = float(found.flaw[ys + y, xs + x].mean()) / 255
            result.append(Indication(name, score, x, y, mask))
        return result


def _cells(start: int, stop: int) -> slice:
    return slice(start // CLASS_STRIDE, stop // CLASS_STRIDE)
