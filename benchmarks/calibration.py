"""Check whether the confidence shown is calibrated, and whether teaching by one writer harms the others.

python -m benchmarks.calibration confidence FILE...  one row per drawing: digits, numbers or expressions
python -m benchmarks.calibration teaching FILE...    isolated digits with a `writer` key
"""

import argparse
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from benchmarks import score
from mnist_gui.recognition.personalization import Personalizer
from mnist_gui.recognition.recognizer import Recognizer, rasterize_sample
from mnist_gui.recognition.result import RecognitionResult
from trainer.ink.drawing import Drawing
from trainer.label_set import REJECT_LABEL

CONFIDENCE_BIN_EDGES = (0, 0.5, 0.8, 0.9, 0.97, 1)


def recognize_drawings(
    drawings: Sequence[score.Drawing], samples: Sequence[score.Drawing] = ()
) -> tuple[list[RecognitionResult], np.ndarray]:
    """Return the results after teaching `samples`, and a Boolean array of which are correct."""
    glyphs = {str(index): rasterize_sample(Drawing(tuple(sample.strokes))) for index, sample in enumerate(samples)}
    personalizer = Personalizer()
    labels = {key: sample.label for key, sample in zip(glyphs, samples, strict=True)}
    personalizer.replace_samples(labels, lambda keys: {key: glyphs[key] for key in keys})
    recognizer = Recognizer(personalizer=personalizer)
    results = recognizer.recognize_drawings([Drawing(tuple(drawing.strokes)) for drawing in drawings])
    pairs = zip(results, drawings, strict=True)
    return results, np.array([score.normalize_text(a.text) == score.normalize_text(b.label) for a, b in pairs])


def report_confidence(drawings: Sequence[score.Drawing]) -> None:
    """Print reliability tables for the rows without `?`, and for the symbols of those that have the true length."""
    rows, symbols = [], []
    for drawing, result, is_correct in zip(drawings, *recognize_drawings(drawings), strict=True):
        if result.rows and REJECT_LABEL not in result.text:
            rows.append((np.prod([row.confidence for row in result.rows]), is_correct))
            if len(result.symbols) == len(expected_text := score.normalize_text(drawing.label)):
                pairs = zip(result.symbols, expected_text, strict=True)
                symbols += [(symbol.confidence, score.normalize_text(symbol.label) == label) for symbol, label in pairs]
    print_reliability_table("Rows", *np.array(rows).T)
    print_reliability_table("Symbols", *np.array(symbols).T)


def print_reliability_table(title: str, confidences: np.ndarray, is_correct: np.ndarray) -> None:
    """Print mean confidence beside accuracy for each bin, and the expected calibration error."""
    print(f"| {title} | Mean confidence | Correct |\n|---|---|---|")
    total_error = 0
    for lower_edge, upper_edge in pairwise(CONFIDENCE_BIN_EDGES):
        in_bin = (lower_edge < confidences) & (confidences.clip(max=1) <= upper_edge)
        if in_bin.any():
            print(f"| {in_bin.sum():,} | {confidences[in_bin].mean():.1%} | {is_correct[in_bin].mean():.1%} |")
            total_error += abs((confidences - is_correct)[in_bin].sum())
    print(f"\nExpected calibration error: {100 * total_error / len(confidences):.2f} points\n")


def report_teaching_harm(drawings: Sequence[score.Drawing]) -> None:
    """Print how much accuracy the other writers lose after each writer teaches three samples per digit."""
    if len(splits := score.split_per_writer(drawings)) < 2:
        raise SystemExit(f"Expected two writers with more than {score.SAMPLES_PER_CLASS} drawings of every label.")
    _, was_correct = recognize_drawings(drawings)
    losses = []
    for samples, _ in splits:
        is_other_writer = np.array([drawing.writer != samples[0].writer for drawing in drawings])
        _, is_correct = recognize_drawings(drawings, samples)
        losses.append(100 * (was_correct[is_other_writer].mean() - is_correct[is_other_writer].mean()))
    print(f"After one writer's samples, the others lose {np.mean(losses):.2f} points, and at most {max(losses):.2f}.")


def main() -> None:
    reports = {"confidence": report_confidence, "teaching": report_teaching_harm}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("mode", choices=reports)
    parser.add_argument("files", nargs="+", type=Path, help="gzipped drawing files")
    options = parser.parse_args()
    reports[options.mode](score.load_drawings(options.files))


if __name__ == "__main__":
    main()
