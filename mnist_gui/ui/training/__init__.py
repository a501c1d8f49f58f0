"""The training panel: starting and pacing runs, their settings, their plots, and the list of saved runs."""
