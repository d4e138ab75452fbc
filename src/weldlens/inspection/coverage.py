"""Which lengths of a weld its shots show."""

from collections.abc import Iterable

from weldlens.core.results import Span

_SLIVER_MM = 0.05


def joined(spans: Iterable[Span]) -> list[Span]:
    result: list[Span] = []
    for start, stop in sorted(span for span in spans if span[1] > span[0]):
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
    return [
        span for span in zip(edges[::2], edges[1::2], strict=True) if span[1] - span[0] > _SLIVER_MM
    ]


def shown_by(
    markers_mm: Span, markers_px: Span, gaps_px: Iterable[Span], length_mm: float
) -> list[Span]:
    """The weld between a shot's two markers, less its gaps. Past `length_mm` a girth weld starts again."""
    (first_mm, last_mm), (first_px, last_px) = markers_mm, markers_px

    def ordered(one: float, other: float) -> Span:
        return min(one, other), max(one, other)

    scale = (last_mm - first_mm) / (last_px - first_px)
    holes = [
        ordered(first_mm + (start - first_px) * scale, first_mm + (stop - first_px) * scale)
        for start, stop in gaps_px
    ]
    spans = without(ordered(first_mm, last_mm), holes)
    turns = (-length_mm, 0, length_mm)
    return joined(
        (max(start + turn, 0), min(stop + turn, length_mm))
        for start, stop in spans
        for turn in turns
    )
