import pytest

from mnist_gui import Recognizer
from mnist_gui.recognition.personalization import Personalizer
from mnist_gui.recognition.recognizer import rasterize_sample
from tests.support import ink
from trainer.ink.drawing import Drawing
from trainer.label_set import DIGIT_LABELS

THREE_OF_EACH = [(ink.create_jittered_drawing(digit, seed), digit) for digit in DIGIT_LABELS for seed in range(3)]


def update_samples(personalizer, samples):
    """The key of each sample is its index."""
    labels = {str(index): label for index, (_, label) in enumerate(samples)}
    personalizer.replace_samples(labels, lambda keys: {key: rasterize_sample(samples[int(key)][0]) for key in keys})
    return personalizer


def create_recognizer(samples, model=None):
    return Recognizer(model, update_samples(Personalizer(), samples))


def recognize_variants(recognizer, names):
    """Return, for each name, the distinct texts of five jittered drawings."""
    return [
        "".join({recognizer.recognize(ink.create_jittered_drawing(name, seed)).text for seed in range(10, 15)})
        for name in names
    ]


@pytest.mark.parametrize(("name", "label"), [("flagged 1", "7"), ("letter A", "4"), ("8", "?"), ("star", "0")])
def test_one_sample_corrects_the_same_and_similar_drawings(name, label):
    recognizer = create_recognizer([(Drawing(ink.create_strokes(name)), label)])
    (symbol,) = recognizer.recognize(ink.create_strokes(name, 40, (7, 7))).symbols
    assert (symbol.label, symbol.is_personalized) == (label, True)
    assert recognize_variants(recognizer, [name]) == [label]


@pytest.mark.parametrize(("written", "label"), [("+", "×"), (",", "."), ("/", "1"), ("-", "=")])
def test_samples_of_operators_and_punctuation_apply(written, label):
    recognizer = create_recognizer([(Drawing(ink.create_strokes(written)), label)])
    assert recognizer.recognize(ink.create_row(f"3{written}8")).text == f"3{label}8"


def test_sample_of_a_comma_does_not_affect_tall_strokes():
    recognizer = create_recognizer([(Drawing(ink.create_strokes("1")), ",")])
    assert recognizer.recognize(ink.create_row("318")).text == "318"


@pytest.mark.parametrize("digit", DIGIT_LABELS)
def test_samples_of_one_digit_do_not_affect_the_others(digit):
    recognizer = create_recognizer([(ink.create_jittered_drawing(digit, seed), digit) for seed in range(8)])
    assert recognize_variants(recognizer, [*DIGIT_LABELS, "dash", "star"]) == [*DIGIT_LABELS, "?", "?"]


def test_mislabeled_sample_is_found_and_affects_no_other_digit():
    personalizer = update_samples(Personalizer(), THREE_OF_EACH)
    recognizer = Recognizer(personalizer=personalizer)
    assert personalizer.find_mislabeled_samples(recognizer.classifier) == {}
    update_samples(personalizer, [*THREE_OF_EACH, (ink.create_jittered_drawing("3", 99), "8")])
    assert personalizer.find_mislabeled_samples(recognizer.classifier) == {"30": "3"}
    assert recognize_variants(recognizer, "012456789") == list("012456789")


def test_removed_sample_has_no_effect():
    drawing = Drawing(ink.create_strokes("letter A"))
    personalizer = update_samples(Personalizer(), [(drawing, "4")])
    recognizer = Recognizer(personalizer=personalizer)
    assert recognizer.recognize(drawing).text == "4"
    update_samples(personalizer, [])
    assert recognizer.recognize(drawing).text == "?"


def test_one_sample_applies_among_hundreds():
    others = [(ink.create_jittered_drawing(digit, seed), digit) for digit in DIGIT_LABELS for seed in range(100, 140)]
    recognizer = create_recognizer([*others, (Drawing(ink.create_strokes("letter A")), "4")])
    assert recognize_variants(recognizer, ["letter A", *DIGIT_LABELS]) == ["4", *DIGIT_LABELS]


def test_samples_apply_to_any_model(softmax_model):
    samples = [(Drawing(ink.create_strokes("star")), "?"), (Drawing(ink.create_strokes("letter W")), "1")]
    assert recognize_variants(create_recognizer(samples, softmax_model), ["star", "letter W"]) == ["?", "1"]
