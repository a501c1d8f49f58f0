"""The Errors tab: a model's confusion matrix on its own data, and the examples behind it."""
