"""The tuned constants of recognition. Lengths are in digit heights, and scores and costs are log-probabilities.

Unless a class says otherwise, its values were chosen on the training parts of the CROHME numbers and expressions and of
the pen digits, and on the doodles and letters. `fitting.py` estimates the rest, which are stored in `parameters.json`.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class SkewConfig:
    max_degrees: float = 30.0
    step_degrees: float = 2.0  # Coarse, so that the estimate seldom changes while the user writes.
    min_stroke_count: int = 3
    max_stroke_count: int = 100
    min_stroke_height: float = 0.6
    min_pair_distance: float = 0.4
    max_pair_distance: float = 30.0
    tolerance: float = 0.2  # How far from its row's center line a digit's center usually lies.
    min_gain: float = 1.2  # In aligned pairs, over a level page,
    min_gain_deviations: float = 1.5  # plus this many standard deviations of their count.


@dataclass(frozen=True)
class LayoutConfig:
    """An aspect is a height over a width, unless it is that of a bar or a line. An offset is from a row's center."""

    # Anchors: the tall strokes that define where a row runs.
    min_anchor_height: float = 0.4
    min_anchor_aspect: float = 0.35
    max_bar_height: float = 0.8  # A taller stroke is an anchor whatever its aspect.
    min_row_overlap: float = 0.25
    band_smoothing: float = 0.5  # The weight of the newest anchor in a row's running center and height.
    distance_penalty: float = 0.03  # For each digit height of horizontal distance from a row.
    max_overhang: float = 5.0
    max_fragment_offset: float = 0.76

    # Other strokes.
    max_row_offset: float = 0.95  # Of a bar.
    max_edge_offset: float = 0.55  # Of the nearer end of any other short stroke.
    max_mark_size: float = 0.45
    max_mark_offset: float = 1.4  # Of a lone mark up to `max_mark_size`, such as a dot of ÷.
    max_speck_size: float = 0.14  # A mark this small never starts a row.

    # Underlines.
    underline_offset_range: tuple[float, float] = (0.33, 1.5)
    min_underline_width: float = 0.8
    min_underline_gap: float = 0.1
    min_underlined_span: float = 0.5  # Between the centers of the first and last symbol.
    min_underlined_aspect: float = 0.3  # Width over height; under a narrower symbol, a bar is the foot of a 1.

    # Rings and boxes around the writing, and margin lines.
    min_frame_height: float = 1.3
    max_frame_height: float = 2.6
    min_frame_fill: float = 0.5  # The fraction of its width that the writing spans.
    max_frame_count: int = 6
    max_line_aspect: float = 0.1
    min_line_height: float = 2.6

    # The upper and lower part of one symbol.
    max_stacked_gap: float = 0.22
    max_stacked_height: float = 1.5  # Relative to the tallest stroke of a longer row.
    max_custom_strokes: int = 8
    max_figure_strokes: int = 16
    max_touching_distance: float = 0.08
    min_bar_aspect: float = 2.0
    min_stacked_score: float = math.log(0.7)


@dataclass(frozen=True)
class SegmentationConfig:
    max_dot_size: float = 0.13
    max_point_size: float = 0.25  # Of a larger dot that is on the baseline and touches nothing.
    min_mark_logit: float = 2.5  # Of the cuts beside a probable decimal mark.
    min_descent: float = 0.2
    min_comma_distance: float = 0.13
    max_comma_height: float = 0.9
    min_comma_offset: float = 0.4  # Of its center, below the center line.
    baseline_range: tuple[float, float] = (0.2, 0.8)  # The offsets at which a dot may be a decimal point.
    max_partner_height: float = 0.3  # These two describe another stroke of the same ÷ or colon as a dot.
    max_partner_distance: float = 0.2
    min_tall_height: float = 0.5
    neighbor_count: int = 3  # Tall strokes on each side from which the local height and center line are estimated.
    max_pieces: int = 5  # In one segment.
    max_width: float = 2.6
    certain_cut_logit: float = 4.5
    certain_join_logit: float = -6.0
    max_doodle_logit: float = 7.0
    max_cut_logit: float = 12.0


@dataclass(frozen=True)
class ScoringConfig:
    """A mapping's key is a string of the labels that share the value."""

    # Shape.
    inverse_temperature: float = 1.3  # Temperature scaling: label smoothing makes the logits under-confident.
    path_weight: float = 1.1
    path_bonus: float = 0.6  # Offsets the usual penalty, so that a typical path favors its digit over other labels.
    min_path_probability: float = 0.02
    slash_as_one_cost: float = 3.5
    irregular_comma_cost: float = 4.0  # For a comma that is not shaped like a line or an arc.
    missing_operator_cost: float = 3.0  # For an operator that the model has no class for.

    # Priors.
    label_costs: Mapping[str, float] = field(
        default_factory=lambda: {
            "023456789": 0.0,
            "1": -0.6,
            "+×÷=": -3.0,
            "-": -3.6,
            "/": 0.9,
            "()": -0.9,
            ".": -1.0,
            ",": 0.3,
            ":": 0.0,
            "?": 5.7,
        }
    )
    reject_bonus_by_stroke_count: tuple[float, ...] = (2.5, 4.0, 4.0, 4.8, 6.0, 7.0, 8.0)
    stroke_count_cost: float = 4.0  # For each stroke too few or too many.
    second_stroke_cost: float = 1.5  # For a digit that is usually one stroke.
    custom_symbol_cost: float = 2.0  # For each symbol of a custom label set, whose strokes may lie further apart.
    label_beam: float = 8.0  # Labels that score this far below a segment's best are dropped.

    # Cuts and geometry.
    cut_weight: float = 1.0
    reject_cut_weight: float = 2.0  # Extra, since the classifier rejects any strokes that are wrongly joined.
    geometry_weights: tuple[float, ...] = (0.75, 0.7, 1.1)  # Of height, width and offset.
    degrees_of_freedom: float = 3.0
    min_resized_height: float = 0.36
    min_resized_clearance: float = 0.08
    max_resized_offset: float = 0.42
    resize_cost: float = 2.5

    # The pen's path. Lengths are in the segment's own size.
    max_path_lengths: Mapping[str, float] = field(
        default_factory=lambda: {"1-/()": 2.6, "7+=": 3.0, "23459÷": 4.0, "068×": 4.6, ".,:?": math.inf}
    )
    excess_length_cost: float = 3.0
    max_closed_distance: float = 0.13
    closure_cost: float = 4.0  # For a closed stroke as any digit but 0 and 8.

    # A 1 or a slash. Spreads are in pixels of the glyph.
    bare_one_cost: float = 4.0
    min_flag_probability: float = 0.9
    min_flag_spread: float = 1.7
    max_bare_spread: float = 1.3
    slash_slant_weight: float = 15.0
    slash_slant_range: tuple[float, float] = (-0.2, 0.5)
    slash_height_weight: float = 8.0
    slash_height_range: tuple[float, float] = (-0.25, 0.4)
    slash_asymmetry_weight: float = 7.0
    slash_clearance_weight: float = 3.0
    slash_clearance_range: tuple[float, float] = (-0.2, 0.4)

    # Hard limits of size and position.
    max_symbol_width: float = 3.5
    min_digit_height: float = 0.22
    min_slash_height: float = 0.75
    max_slash_offset: float = 0.3
    min_minus_offset: float = -0.5
    min_equals_width: float = 0.12
    max_dot_length: float = 0.4  # Of each stroke of a point or a colon.
    min_colon_height: float = 1.5  # Relative to its larger dot.
    max_punctuation_clearance: float = 0.99
    max_punctuation_size: float = 1.0

    # Stray marks.
    stray_cost: float = 5.2
    max_speck_size: float = 0.1
    stray_cost_per_size: float = 22.0  # Beyond `max_speck_size`.
    underline_cost: float = 5.0
    min_underline_aspect: float = 3.0
    min_underline_offset: float = 0.5


@dataclass(frozen=True)
class GrammarConfig:
    """The cost of each kind of token after another. Pairs that are not listed cost `unlikely_cost`."""

    transition_costs: Mapping[str, Mapping[str, float]] = field(
        default_factory=lambda: {
            "start": {"digit": 0, "minus": 1, "open": 1, "point": 3, "operator": 2.5, "equals": 4},
            "digit": {
                "digit": 0,
                "point": 0.5,
                "colon": 0.5,
                "minus": 1,
                "operator": 1,
                "equals": 1,
                "close": 0,
                "open": 4,
                "end": 0,
            },
            "point": {"digit": 0, "end": 4},
            "colon": {"digit": 0, "end": 4},
            "minus": {"digit": 0, "open": 0, "point": 3, "minus": 5, "end": 3},
            "operator": {"digit": 0, "open": 0, "minus": 3, "point": 3, "end": 3},
            "equals": {"digit": 0, "minus": 0.5, "open": 1, "point": 3, "end": 0},
            "open": {"digit": 0, "open": 0, "minus": 2, "point": 3, "end": 4},
            "close": {"minus": 0, "operator": 0, "equals": 0, "close": 0, "open": 3, "digit": 5, "end": 0},
        }
    )
    unlikely_cost: float = 7.0
    unmatched_parenthesis_cost: float = 5.0
    reject_cost: float = 2.0  # Extra, for a "?" beside other symbols: ink in a row is seldom a doodle.
    first_operator_cost: float = 2.7  # Most rows are plain numbers, so an uncertain stroke is seldom an operator.
    max_depth: int = 4
    no_digit_cost: float = 3.0


@dataclass(frozen=True)
class CuttingThresholds:
    labels: str  # That a part may have.
    min_digit_width: float
    max_crossings: int  # Of the ink by one cut.
    max_stroke_count: int
    max_confidence: float  # A wide symbol below this is cut as if it had been rejected.
    max_cost_per_cut: float


@dataclass(frozen=True)
class CuttingConfig:
    """For digits that are joined in one stroke, or that touch in an image. Chosen on the photos and the letters."""

    pen: CuttingThresholds = CuttingThresholds(
        labels="02356789",  # Cuts through M, N or W would give ones and fours.
        min_digit_width=0.3,
        max_crossings=2,
        max_stroke_count=2,
        max_confidence=0.5,
        max_cost_per_cut=0.9,
    )
    traced: CuttingThresholds = CuttingThresholds(
        labels="0123456789",
        min_digit_width=0.15,
        max_crossings=4,
        max_stroke_count=6,
        max_confidence=0.9,
        max_cost_per_cut=2.0,
    )
    min_aspect: float = 0.7  # Width over height.
    max_aspect: float = 8.0
    slice_width: float = 0.08
    max_line_count: int = 40
    max_digit_width: float = 1.1
    min_digit_height: float = 0.6
    part_cost: float = 0.3
    crossing_cost: float = 0.3  # For each crossing of the ink after the first.


@dataclass(frozen=True)
class SpacingConfig:
    min_symbol_width: float = 0.5
    min_sign_ratio: float = 3.0  # Of the gaps before and after a minus.
    min_gap: float = 0.8  # Between two numbers.
    min_gap_ratio: float = 1.9  # To the row's other gaps between digits.
    certain_gap: float = 1.2  # For a row of two digits, which has no other gap to compare with.


@dataclass(frozen=True)
class NotationConfig:
    """An exponent's lengths are in the height of its base, and a fraction's gaps in that of the operand."""

    max_exponent_height: float = 0.85
    max_exponent_gap: float = 1.2
    exponent_depth_range: tuple[float, float] = (-0.3, 0.48)  # Of its bottom, below the top of the base.
    min_bar_aspect: float = 3.0  # Width over height.
    max_bar_offset: float = 0.35  # From the center of the next symbol.
    min_operand_aspect: float = 0.5  # Height over width.
    fraction_gap_range: tuple[float, float] = (-0.05, 0.45)


@dataclass(frozen=True)
class PersonalizationConfig:
    """Chosen on the pen digits' training part. Similarities are cosines between embeddings."""

    neighbor_count: int = 32
    kernel_bandwidth: float = 0.2
    ridge_penalty: float = 0.6
    margin_range: tuple[float, float] = (-3.0, 6.0)
    offset_range: tuple[float, float] = (27.0, 9.0)  # By `margin_range`: a sample that the model misreads counts most.
    similarity_range: tuple[float, float] = (0.55, 0.72)  # Over which a sample's offset fades in,
    no_competitor_similarity_range: tuple[float, float] = (0.74, 0.88)  # or this, if the prediction has no samples.
    duplicate_similarity_range: tuple[float, float] = (0.975, 0.998)  # Over which a sample overrides the model.
    match_similarity_range: tuple[float, float] = (0.8, 0.92)
    match_bonus: float = 3.0  # For keeping strokes together that resemble a sample.
    correction_bonus: float = 3.0  # For a label that the samples made the best, against geometry and priors.
    no_competitor_margin: float = 3.0  # The largest lead that a sample gives in that case.
    duplicate_margin: float = 14.0
    max_logit_deficit: float = 15.0  # Lower logits are raised to this, so that a sample can reach any label.
    min_mislabel_confidence: float = 0.9  # These three decide whether a sample is mislabeled.
    min_mislabel_similarity: float = 0.8
    min_mislabel_margin: float = 0.03


@dataclass(frozen=True)
class RecognitionConfig:
    skew: SkewConfig = SkewConfig()
    layout: LayoutConfig = LayoutConfig()
    segmentation: SegmentationConfig = SegmentationConfig()
    scoring: ScoringConfig = field(default_factory=ScoringConfig)
    grammar: GrammarConfig = field(default_factory=GrammarConfig)
    cutting: CuttingConfig = CuttingConfig()
    spacing: SpacingConfig = SpacingConfig()
    notation: NotationConfig = NotationConfig()
    beam: float = 11.0  # The decoder drops paths that score this far below the best.
