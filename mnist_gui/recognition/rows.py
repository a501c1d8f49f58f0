"""Decoding rows of strokes into symbols. The segments of all rows are classified in one batch."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from mnist_gui.recognition.classifier import Classifier
from mnist_gui.recognition.components import Component, create_components, merge_components
from mnist_gui.recognition.config import RecognitionConfig
from mnist_gui.recognition.cutting import cut_joined_digits, is_cut_candidate
from mnist_gui.recognition.decoding import DecodedToken, find_best_path
from mnist_gui.recognition.grammar import STRAY_LABEL, ArithmeticGrammar, Grammar
from mnist_gui.recognition.measurements import measure_segments
from mnist_gui.recognition.number_scoring import NumberScorer
from mnist_gui.recognition.page import RowInput
from mnist_gui.recognition.parameters import load_parameters
from mnist_gui.recognition.personalization import Personalizer
from mnist_gui.recognition.result import Box, Symbol
from mnist_gui.recognition.scoring import SingleScorer, TokenScorer
from mnist_gui.recognition.segmentation import Segment, find_segments, order_row
from mnist_gui.recognition.shapes import ShapeScorer, ShapeScores
from trainer.arrays import Array, Glyph
from trainer.ink.drawing import Drawing
from trainer.ink.rasterization import rasterize_batch, rotate_strokes
from trainer.label_set import REJECT_LABEL


class DecodedRow(NamedTuple):
    """The symbols of one row, from left to right."""

    symbols: list[Symbol]
    segments: list[Segment]  # One for each symbol.


class RowDecoder:
    """Decodes rows as numbers and expressions or, for a model of custom classes, as any sequence of its labels."""

    def __init__(self, classifier: Classifier, personalizer: Personalizer | None, config: RecognitionConfig) -> None:
        self._classifier, self._personalizer, self._config = classifier, personalizer, config
        self._labels, self._is_numeric = classifier.labels, classifier.labels.is_numeric
        self._parameters = load_parameters()
        self._shape_scorer = ShapeScorer(classifier, personalizer, config.scoring)
        self._scorer, self._grammar = (
            (NumberScorer(self._parameters, config.scoring), ArithmeticGrammar(config.grammar))
            if self._is_numeric
            else (TokenScorer(self._labels, config.scoring), Grammar())
        )
        self._single_scorer = SingleScorer(self._labels, config.scoring)
        # An operator that the model has no class for is only a guess from geometry, so it shows as "?".
        self._hidden_labels = frozenset((STRAY_LABEL, *classifier.missing_operators))
        self._zero_probabilities = dict.fromkeys(self._labels.names, 0.0)
        self._previous_rows: dict[Hashable, DecodedRow] = {}

    def decode_rows(self, rows: Sequence[RowInput], *, single: bool = False) -> list[DecodedRow]:
        """Return the symbols of each row. Rows that were also in the previous call are not decoded again.

        With `single`, each row must be one component, and its label is a digit or a custom class.
        """
        revision = self._personalizer.revision if self._personalizer else 0
        keys: list[Hashable] = [(revision, single, _get_cache_key(row)) for row in rows]
        decoded = {key: row for key in keys if (row := self._previous_rows.get(key))}
        new_rows = {key: row for key, row in zip(keys, rows, strict=True) if key not in decoded}
        decoded |= zip(new_rows, self._decode_batch(list(new_rows.values()), single=single), strict=True)
        cut_rows = {key: cut for key, row in new_rows.items() if (cut := self._cut_row(row, decoded[key]))}
        decoded |= zip(cut_rows, self._decode_batch(list(cut_rows.values()), single=single), strict=True)
        self._previous_rows = decoded
        return [decoded[key] for key in keys]

    def _decode_batch(self, rows: list[RowInput], *, single: bool) -> list[DecodedRow]:
        if not rows:
            return []
        segment_rows = [self._segment_row(row) for row in rows]
        segments = [segment for segment_row in segment_rows for segment in segment_row]
        glyphs = _rasterize_segments(rows, segment_rows)
        wait_for_scores = self._classifier.dispatch_scores(glyphs)

        # While the network runs:
        scorer = self._single_scorer if single else self._scorer
        measurements = measure_segments(segment_rows, glyphs)
        geometry_scores = scorer.score_geometry(measurements)

        shapes = self._shape_scorer.adjust_scores(wait_for_scores(), glyphs, measurements)
        token_rows = scorer.create_tokens(
            segment_rows, geometry_scores + scorer.score_shapes(measurements, shapes.scores)
        )
        paths = [find_best_path(tokens, self._grammar, self._config.beam) for tokens in token_rows]
        return [self._create_row(row, path, segments, glyphs, shapes) for row, path in zip(rows, paths, strict=True)]

    def _create_row(
        self, row: RowInput, path: list[DecodedToken], segments: list[Segment], glyphs: Array, shapes: ShapeScores
    ) -> DecodedRow:
        decoded = DecodedRow([], [])
        for step in path:
            if step.token.label != STRAY_LABEL:
                index = step.token.segment_index
                is_personalized = step.token.label == shapes.personalized_labels[index]
                decoded.symbols.append(
                    self._create_symbol(row, step, segments[index].ink, glyphs[index], is_personalized)
                )
                decoded.segments.append(segments[index])
        return decoded

    def _segment_row(self, row: RowInput) -> list[Segment]:
        config = self._config.segmentation
        ordered = order_row(row.components, config, is_numeric=self._is_numeric)
        return find_segments(
            ordered, self._parameters.cut_weights, config, is_numeric=self._is_numeric, is_traced=row.is_traced
        )

    def _create_symbol(
        self, row: RowInput, step: DecodedToken, ink: Component, glyph: Glyph, is_personalized: bool
    ) -> Symbol:
        hidden_labels = (
            self._hidden_labels - {step.token.label} if is_personalized or ink.label else self._hidden_labels
        )
        probabilities = self._zero_probabilities.copy()
        for label, probability in step.probabilities.items():
            probabilities[REJECT_LABEL if label in hidden_labels else label] += probability
        if row.skew:
            ink = merge_components(create_components(rotate_strokes(ink.strokes, row.skew), ink.stroke_indices))
        glyph = glyph.copy()  # A view would keep the whole batch in memory.
        return Symbol(
            label=REJECT_LABEL if step.token.label in hidden_labels else step.token.label,
            probabilities=frozendict(probabilities),
            box=Box(ink.left, ink.top, ink.width, ink.height),
            row=row.row_index,
            stroke_indices=tuple(dict.fromkeys(ink.stroke_indices)),
            ink=Drawing(ink.strokes, glyph=row.glyph, is_traced=row.is_traced),
            glyph=glyph,
            model_input=self._classifier.prepare_input(glyph),
            is_personalized=is_personalized,
        )

    def _cut_row(self, row: RowInput, decoded: DecodedRow) -> RowInput | None:
        """Return `row` with joined digits cut apart, or None if it has none."""
        if not self._is_numeric:
            return None
        config, components = self._config.cutting, row.components
        for symbol, segment in zip(*decoded, strict=True):
            if is_cut_candidate(symbol, segment, config) and (
                parts := cut_joined_digits(segment, self._classifier, config)
            ):
                stroke_indices = segment.ink.stroke_indices
                components = [part for part in components if part.stroke_indices[0] not in stroke_indices] + parts
        return None if components is row.components else row._replace(components=components)


def _rasterize_segments(rows: Sequence[RowInput], segment_rows: Sequence[Sequence[Segment]]) -> Array:
    glyphs = rasterize_batch([segment.ink.strokes for segments in segment_rows for segment in segments])
    index = 0
    for row, segments in zip(rows, segment_rows, strict=True):
        if row.glyph is not None:
            glyphs[index] = row.glyph
        index += len(segments)
    return glyphs


def _get_cache_key(row: RowInput) -> Hashable:
    components = tuple(
        (part.stroke_indices, part.is_fixed, part.label, *[stroke.tobytes() for stroke in part.strokes])
        for part in row.components
    )
    return components, row.is_traced, row.row_index, row.skew, None if row.glyph is None else row.glyph.tobytes()
