"""The user's corrections to a segmentation. Each returns a new drawing whose `groups` the recognizer obeys."""

import math
from collections.abc import Sequence
from dataclasses import replace

from mnist_gui.recognition.components import clip_strokes, create_components, merge_components
from mnist_gui.recognition.result import Symbol
from trainer.arrays import Strokes
from trainer.ink.drawing import Drawing, StrokeGroup

_MAX_SPLIT_OVERLAP = 0.35  # As a fraction of the symbol's width. Strokes that overlap more are cut instead.


def merge_symbols(drawing: Drawing, symbols: Sequence[Symbol]) -> Drawing:
    """Make the strokes of `symbols` one symbol."""
    stroke_indices = sorted({index for symbol in symbols for index in symbol.stroke_indices})
    return _add_groups(drawing, [StrokeGroup(tuple(stroke_indices))])


def label_symbol(drawing: Drawing, symbol: Symbol, label: str) -> Drawing:
    """Make `symbol` read as `label` in this drawing, whatever its shape and context."""
    drawing, (stroke_indices,) = _isolate_parts(drawing, symbol, [symbol.ink.strokes])
    return _add_groups(drawing, [StrokeGroup(stroke_indices, label)])


def split_symbol(drawing: Drawing, symbol: Symbol) -> Drawing:
    """Make `symbol` two symbols: at the widest gap between its strokes, or else by a cut through its center."""
    components = sorted(create_components(symbol.ink.strokes), key=lambda component: component.x)
    halves = [
        (merge_components(components[:count]), merge_components(components[count:]))
        for count in range(1, len(components))
    ]
    best = max(halves, key=lambda pair: pair[1].left - pair[0].right, default=None)
    parts: list[Strokes]
    if best and best[0].right - best[1].left <= _MAX_SPLIT_OVERLAP * symbol.box.width:
        parts = [half.strokes for half in best]
    else:
        center = symbol.box.x + symbol.box.width / 2
        parts = [clip_strokes(symbol.ink.strokes, *span) for span in ((-math.inf, center), (center, math.inf))]
    if not all(parts):
        return drawing
    drawing, groups = _isolate_parts(replace(drawing, glyph=None), symbol, parts)
    return _add_groups(drawing, [StrokeGroup(stroke_indices) for stroke_indices in groups])


def _isolate_parts(drawing: Drawing, symbol: Symbol, parts: list[Strokes]) -> tuple[Drawing, list[tuple[int, ...]]]:
    """Return a drawing in which each of `parts` consists of whole strokes, and the stroke indices of each part."""
    known = {drawing.strokes[index].tobytes(): index for index in symbol.stroke_indices}
    keys = [[stroke.tobytes() for stroke in part] for part in parts]
    if len(known) == len(symbol.stroke_indices) and sorted(key for part in keys for key in part) == sorted(known):
        return drawing, [tuple(known[key] for key in part) for part in keys]

    # The parts were cut from longer strokes, so they replace those strokes, together with the remainder of them.
    originals = [drawing.strokes[index] for index in symbol.stroke_indices]
    left, right = symbol.box.x, math.nextafter(symbol.box.x + symbol.box.width, math.inf)
    remainder = [*clip_strokes(originals, -math.inf, left), *clip_strokes(originals, right, math.inf)]
    kept = [index for index in range(len(drawing.strokes)) if index not in symbol.stroke_indices]
    new_indices = {old: new for new, old in enumerate(kept)}
    groups = tuple(
        StrokeGroup(tuple(new_indices[index] for index in group.stroke_indices), group.label)
        for group in drawing.groups
        if new_indices.keys() >= set(group.stroke_indices)
    )
    strokes = [drawing.strokes[index] for index in kept]
    strokes += [stroke for stroke in remainder if stroke[:, 0].max() - stroke[:, 0].min() > 1e-6 * symbol.box.width]
    part_indices = []
    for part in parts:
        part_indices.append(tuple(range(len(strokes), len(strokes) + len(part))))
        strokes += part
    return replace(drawing, strokes=tuple(strokes), groups=groups), part_indices


def _add_groups(drawing: Drawing, groups: list[StrokeGroup]) -> Drawing:
    regrouped = {index for group in groups for index in group.stroke_indices}
    kept = [group for group in drawing.groups if regrouped.isdisjoint(group.stroke_indices)]
    return replace(drawing, groups=(*kept, *groups))
