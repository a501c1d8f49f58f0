"""Tables. A reader (`delimited`, `spreadsheets`) returns a `Table`, and `conversion` turns that into examples.

These modules import pandas, so import them lazily.
"""
