"""Strokes for the tests. A digit is 100 units high."""

import json

import numpy as np
from PIL import Image, ImageDraw

from trainer.ink.drawing import Drawing

_PATHS = {
    "0": "32,1 12,14 2,48 9,86 29,99 50,84 57,47 50,13 30,1",
    "1": "11,0 10,50 9,100",
    "2": "4,22 14,5 33,1 49,12 50,32 30,63 2,98 30,97 60,98",
    "3": "6,10 28,1 48,12 44,34 22,47 46,55 55,76 40,96 18,99 2,89",
    "4": "14,0 3,58 62,58 / 45,8 44,100",
    "5": "54,1 12,2 7,44 30,38 51,50 55,75 40,96 18,99 2,89",
    "6": "46,1 22,18 6,52 7,85 27,99 49,89 53,66 34,53 8,66",
    "7": "0,2 58,1 38,50 21,100",
    "8": "48,11 29,1 9,13 12,34 44,61 52,83 30,99 7,85 14,62 43,35 49,11",
    "9": "51,11 31,1 9,12 5,34 24,47 47,36 52,11 50,55 44,100",
    "+": "2,52 58,50 / 30,23 31,80",
    "-": "4,54 54,52",
    "×": "6,32 54,82 / 54,30 5,83",
    "÷": "0,52 60,51 / 30,25 31,27 / 30,77 31,79",
    "/": "56,-8 4,108",
    "=": "3,40 57,39 / 4,66 58,64",
    "(": "42,-12 25,15 19,50 25,86 43,112",
    ")": "18,-12 35,15 41,50 35,86 17,112",
    ".": "29,97 31,99",
    ",": "33,90 31,104 22,119",
    ":": "30,29 31,31 / 29,75 31,77",
    "cursive 00": "32,1 12,14 2,48 9,86 29,99 50,84 57,47 50,13 30,1 52,6 80,5 104,1 84,14 74,48 81,86 101,99 122,84"
    " 129,47 122,13 102,1",
    "two-ring 8": "30,0 12,8 9,25 28,43 48,26 46,8 30,0 / 28,48 6,60 4,84 29,100 54,84 52,60 28,48",
    "flagged 1": "0,42 30,0 29,100",
    "footed 1": "6,24 27,0 27,97 / 3,98 52,98",
    "crossed 7": "0,2 58,1 21,100 / 16,53 62,51",
    "closed 4": "44,100 45,0 1,66 64,66",
    "two-stroke 5": "11,3 6,44 30,38 51,50 55,75 40,96 18,99 2,89 / 17,2 60,0",
    "exclamation": "20,0 19,45 / 19,100",
    "dash": "0,50 100,52",
    "dot": "5,5",
    "cross": "0,0 90,100 / 90,0 0,100",
    "letter A": "0,100 38,0 76,100 / 15,62 61,62",
    "letter W": "0,0 24,100 50,25 76,100 100,0",
    "star": "20,100 50,0 80,100 0,38 100,38 20,100",
    "house": "0,45 0,100 90,100 90,45 0,45 45,0 90,45 / 35,100 35,70 55,70 55,100",
}


def create_strokes(name, size=100, origin=(0, 0)):
    """Return the strokes of one symbol, `size` high, with its top left corner at `origin`."""
    paths = (path.split() for path in _PATHS[name].split("/"))
    return tuple(np.array([point.split(",") for point in path], float) * size / 100 + origin for path in paths)


def create_row(text, size=100, origin=(0, 0), pitch=0.8):
    """Return the strokes of `text`, with `pitch` heights from one character to the next. It may have several rows."""
    return tuple(
        stroke
        for row, line in enumerate(text.split("\n"))
        for column, character in enumerate(line)
        if character != " "
        for stroke in create_strokes(character, size, (origin[0] + column * pitch * size, origin[1] + row * 1.6 * size))
    )


def create_jittered_drawing(name, seed):
    """Return the symbol with Gaussian noise on its points."""
    rng = np.random.default_rng(seed)
    return Drawing(tuple(stroke + rng.normal(0, 1.5, stroke.shape) for stroke in create_strokes(name)))


def encode_line(ink, **fields):
    return json.dumps({**fields, "strokes": [stroke.tolist() for stroke in ink]}) + "\n"


def render_image(text, ink="black", background="white", pen_width=7, mode="RGB"):
    image = Image.new(mode, (3 * (80 * len(text) + 80), 3 * 190), background)
    for stroke in create_row(text, 300, (140, 130)):
        ImageDraw.Draw(image).line(stroke.ravel().tolist(), ink, 3 * pen_width, joint="curve")
    return image.reduce(3)
