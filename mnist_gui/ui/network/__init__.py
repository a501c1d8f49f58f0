"""The Network tab: a live diagram of one model, its evidence maps and its weights."""
