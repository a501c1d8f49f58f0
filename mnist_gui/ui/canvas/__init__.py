"""The canvas, its tools and its result."""
