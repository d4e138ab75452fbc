"""Which lengths of a weld its shots show."""

from collections.abc import Iterable

Span = tuple[float, float]
_SLIVER_MM = 0.05


def joined(spans: Iterable[Span]) -> list[Span]:
    result: list[Span] = []
    for start, stop in sorted(k for k in spans if k[1] > k[0]):
        if result and start <= result[-1][1] + _SLIVER_MM:
            result[-1] = result[-1][0], max(result[-1][1], stop)
        else:
            result.append((start, stop))
    return result


def without(whole: Span, holes: Iterable[Span]) -> list[Span]:
    edges = [
        whole[0],
        *(min(max(edge, whole[0]), whole[1]) for hole in joined(holes) for edge in hole),
        whole[1],
    ]
    return [k for k in zip(edges[::2], edges[1::2], strict=True) if k[1] - k[0] > _SLIVER_MM]


def shown_by(
    markers_mm: Span, markers_px: Span, gaps_px: Iterable[Span], length_mm: float
) -> list[Span]:
    """The weld between a shot's two markers, less its gaps. Past `length_mm` a girth weld starts again."""
    (first_mm, last_mm), (first_px, last_px) = markers_mm, markers_px

    def ordered(a: float, b: float) -> Span:
        return min(a, b), max(a, b)

    scale = (last_mm - first_mm) / (last_px - first_px)
    holes = [
        ordered(first_mm + (a - first_px) * scale, first_mm + (b - first_px) * scale)
        for a, b in gaps_px
    ]
    spans = without(ordered(first_mm, last_mm), holes)
    turns = (-length_mm, 0, length_mm)
    return joined((max(a + turn, 0), min(b + turn, length_mm)) for a, b in spans for turn in turns)
