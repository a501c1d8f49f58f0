"""Strokes in, text out. `recognizer.py` runs the stages:

1. `page.py` turns a drawing into rows of `components.py`, with `skew.py` and `layout.py`.
2. `rows.py` turns rows into symbols:
   - `segmentation.py` lists the groups of strokes that might be one symbol;
   - `shapes.py` scores their glyphs, with `classifier.py` and `personalization.py`;
   - `scoring.py` and `number_scoring.py` add the evidence of `measurements.py`;
   - `decoding.py` selects the best sequence under `grammar.py`;
   - `cutting.py` separates joined digits.
3. `spacing.py` and `arithmetic.py` give each row of the `result.py` its text and its answer, unless
   `notation.py` finds an exponent or a fraction in it.

`images.py` extracts the strokes of an image first, and `editing.py` records the user's corrections. `config.py` has the
tuned constants, and `fitting.py` estimates `parameters.py`.
"""
