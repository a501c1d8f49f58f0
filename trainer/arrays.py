"""Names for the kinds of array that pass between modules."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]

type Stroke = NDArray[np.float64]
"""The points of one pen movement, shaped (points, 2): x to the right and y downwards, in any unit."""

type Strokes = Sequence[Stroke]

type Glyph = NDArray[np.uint8]
"""One symbol as MNIST shows it: 28×28, ink 255 on 0, inside a 20-pixel box, centered by its mass."""
