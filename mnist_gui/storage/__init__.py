"""The user's samples, models and runs, in one data directory that never leaves the machine."""
