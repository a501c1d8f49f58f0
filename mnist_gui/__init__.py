"""Recognize handwritten numbers and arithmetic.

    import mnist_gui

    result = mnist_gui.recognize("photo.jpg")
    print(result.text, result.symbols[0].confidence)

Importing this package loads neither Qt nor JAX. `recognition/recognizer.py` has the path from strokes to text.
"""

lazy from mnist_gui.recognition.recognizer import Recognizer, recognize
lazy from mnist_gui.recognition.result import RecognitionResult, Symbol
lazy from trainer.errors import InputError

NAME = "MNIST GUI"
APP_ID = "org.mnist_gui.MnistGui"

__all__ = ["APP_ID", "NAME", "InputError", "RecognitionResult", "Recognizer", "Symbol", "recognize"]
