"""Ink as strokes and as images, and the conversions between them."""
