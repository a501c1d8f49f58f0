"""The Samples tab: symbol sets, their classes and their samples."""
