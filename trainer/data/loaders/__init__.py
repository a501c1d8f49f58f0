"""Loaders for each supported format. `sources.load_source` chooses among them."""
