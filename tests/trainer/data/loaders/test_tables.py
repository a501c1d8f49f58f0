import csv
import gzip
import io
import pickle
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.data_files import format_csv, write_file, write_workbook
from trainer import limits
from trainer.data.loaders.sources import LabelColumns, list_label_columns, load_source
from trainer.data.options import LoadOptions
from trainer.errors import InputError, LabelColumnError

CLEAN = "label,width,height\n1,0.5,10\n0,1.25,20\n1,-3,30\n"
CLEAN_RESULT = ([[0.5, 10], [1.25, 20], [-3, 30]], ["1", "0", "1"], ("width", "height"))
LONG = CLEAN + "0,2.5,40\n" * 60  # Longer than the head that decides the layout.
SIZES = ["small", "large"] * 15
MEASUREMENTS = [[index + 0.5, 40.25 - index] for index in range(30)]
PIXEL_NAMES = [f"pixel{index}" for index in range(784)]


def load_table(content, name="t.csv", **options):
    return load_source(write_file(name, content), LoadOptions(**options))


def summarize_table(source):
    return source.main.inputs.tolist(), source.main.labels.tolist(), source.main.columns


def load_column(cells, separator=";", **options):
    rows = [["label", "a"], *([index % 2, cell] for index, cell in enumerate(cells))]
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
    return load_table(text.getvalue(), **options).main.inputs[:, 0].tolist()


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\r ").replace(",", ", "),
        CLEAN.replace("\n", "\r\r\n"),
        CLEAN.replace("\n", "\n\n") + ",,\n \n",
        CLEAN + ",,,,,\n",
        CLEAN.replace("height\n", "height\n,,,,,\n"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",\n"),
        CLEAN.upper(),
        CLEAN + "Total,-1.25,60\n",
        CLEAN.replace("\n1,", '\n"1",').replace("\n0,", "\n0.0,"),
        CLEAN.replace("\n1,", "\n1.000000e+00,").replace("\n0,", "\n0.000000e+00,"),
        "# " + CLEAN,
        "Boxes, measured in May\n\n" + CLEAN,
        "Boxes,,\n,,\n" + CLEAN.replace("label", "class"),
        "# Exported: 2024-07-22\n# Source: scale\n" + CLEAN.replace("label", "Target"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        ",width,height,label\n0,0.5,10,1\n1,1.25,20,0\n2,-3,30,1\n",
        "BoxId,width,height,y\n1,0.5,10,1\n2,1.25,20,0\n3,-3,30,1\n",
        "width,height,label_0,label_1\n0.5,10,0,1\n1.25,20,1,0\n-3,30,0,1\n",
        CLEAN.replace(",", "\t").encode("utf-16"),
        gzip.compress(CLEAN.encode()),
    ],
)
def test_every_usual_save_gives_the_same_table(content):
    assert summarize_table(load_table(content, "T.CSV")) == CLEAN_RESULT


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_each_excel_encoding_keeps_accents(encoding):
    source = load_table("größe;label\n1;été\n2;€\n3;été\n".encode(encoding))
    assert summarize_table(source)[1:] == (["été", "€", "été"], ("größe",))


@given(
    st.text(st.characters(categories=["Lo", "So", "Ll"]), min_size=1, max_size=30), st.sampled_from(["utf-8", "utf-16"])
)
def test_unicode_text_is_never_taken_for_windows_1252(text, encoding):
    label = unicodedata.normalize("NFC", f"x{text}")
    assert load_table(f"a,label\n1,{label}\n".encode(encoding)).main.labels.tolist() == [label]


def test_a_workbook_is_read_like_csv():
    rows = [["Boxes"], [], ["label", "width", "height"], [1, 0.5, 10], [0, 1.25, 20], [1, -3, "30"]]
    source = load_source(write_workbook("t.xlsx", {"About": [["Measured in May"]], "Data": rows}))
    assert summarize_table(source) == CLEAN_RESULT
    assert "Used the largest sheet, 'Data'." in source.notes
    with pytest.raises(InputError, match=r"t\.xlsx:6 has no label"):
        load_source(write_workbook("t.xlsx", {"Data": [[], *rows[2:], [None, 1, 2]]}))
    with pytest.raises(InputError, match=r"t\.xlsx is not a readable workbook"):
        load_table(Path("t.xlsx").read_bytes()[:300], "t.xlsx")


def test_spellings_of_one_label_are_one_class():
    composed, decomposed = "café", unicodedata.normalize("NFD", "café")
    rows = [
        ["label", "x"],
        *([label, 1] for label in ("Cat", "cat", "cat\0", "A", "a", composed, decomposed, "NA", "007")),
    ]
    expected = ["cat", "cat", "cat", "A", "a", composed, composed, "NA", "007"]
    assert load_table(format_csv(rows)).main.labels.tolist() == expected


def test_similar_labels_are_reported():
    notes = load_table("label,x\ncat,1\ncat.,2\ndog,4\n").notes
    assert "The labels 'cat', 'cat.' look alike, but are separate classes." in notes


def test_a_long_label_is_stored_once():
    labels = load_table("label,x\n" + "a,1\n" * 5000 + "b" * 200 + ",2\n").main.labels
    assert labels.nbytes <= 8 * len(labels)
    assert labels[0] is labels[1]


@pytest.mark.parametrize(
    ("cells", "separator", "options", "expected"),
    [
        (["980", "1.000"], ";", {"decimal": "comma"}, [980, 1000]),
        (["980", "1.000"], ";", {"decimal": "point"}, [980, 1]),
        (["980", "1,000"], ",", {"decimal": "point"}, [980, 1000]),
        (["980", "1.000"], ",", {}, [980, 1]),
        (["2.125", "1.000"], "\t", {}, [2.125, 1]),
        (["980", "1,500"], ";", {}, [980, 1.5]),
        (["1.000", "2,5"], ";", {}, [1000, 2.5]),
        (["1.000", "1.000.000"], ";", {}, [1000, 1e6]),
        (["1.000", "0.125"], ";", {}, [1, 0.125]),
        (["1.000"] * 60 + ["2,5"], ";", {}, [1000] * 60 + [2.5]),
        (["1,234.5", "1,000"], ",", {}, [1234.5, 1000]),
        (["1\u202f234,5", "1'000"], ";", {}, [1234.5, 1000]),
        (["−3", "(4)", "5-", "１２", "1E3"], ",", {}, [-3, -4, -5, 12, 1000]),
        (["$5", "$1,200.50"], ",", {}, [5, 1200.5]),
        (["5 kg", "7.5kg"], ",", {}, [5, 7.5]),
        (["TRUE", "false"], ",", {}, [1, 0]),
        (["2027-01-08", "2027-01-08T00:00:01Z"], ",", {}, [1799366400, 1799366401]),
        (["1800000000", "1800000001"], ",", {}, [1800000000, 1800000001]),
    ],
)
def test_numbers_in_each_spelling(cells, separator, options, expected):
    assert load_column(cells, separator, **options) == expected


@pytest.mark.parametrize(
    ("cells", "separator"),
    [(["980", "1.000"], ";"), (["2.000", "1.000"], ";"), (["980", "1.000"], "\t"), (["980", "1,000"], ",")],
)
def test_an_ambiguous_mark_is_rejected_with_its_option(cells, separator):
    with pytest.raises(InputError, match=r"t\.csv:\d, column 'a'.*decimals or thousands.*--decimal"):
        load_column(cells, separator)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "1,2\n", r"t\.csv:5 has 2 cells"),
        (CLEAN + "1,2,3,4\n", r"t\.csv:5 has 4 cells"),
        (LONG + "\n1,2\n", r"t\.csv:66 has 2 cells"),
        (LONG + "1,2,3,4\n", r"t\.csv:65 has 4 cells"),
        (LONG.replace("height\n", "height\n,,,\n") + "1,2,3,4\n", r"t\.csv:66 has 4 cells"),
        (LONG + '1,2,"3\n', r"t\.csv.*not valid CSV"),
        (LONG + "1,inf,3\n", r"t\.csv:65, column 'width'.*infinite"),
        (CLEAN + "1,1e99,3\n", r"t\.csv:5, column 'width'.*too large"),
        (CLEAN + "1,2,tall\n0,1,1\n", r"t\.csv:5, column 'height': 'tall' is not a number"),
        (LONG + "1,#DIV/0!,3\n", r"t\.csv:65, column 'width': '#DIV/0!' is not a number"),
        (LONG + '1,"2,5",3\n', r"t\.csv:65, column 'width': '2,5' is not a number with a decimal point"),
        ("label,a\n0,5 kg\n1,70 g\n", r"t\.csv:3, column 'a': '70 g' has another unit"),
        (CLEAN + ",2,3\n", r"t\.csv:5 has no label"),
        ("label,a,A\n1,2,3\n", "more than one column called 'a'"),
        ("label,a\n", "no rows"),
        ("label\ncat\ndog\n", "no columns of numbers"),
        ("", "is empty"),
        (b"label,a\n\x81\x8d,1\n", "not UTF-8, UTF-16 or Windows-1252"),
        (CLEAN.encode("utf-16-le"), "save it again as UTF-8"),
        (f"label,a\n{'x' * 201},1\n", "200 characters in a label"),
        ("label,a\n" + "".join(f"{index},1\n" for index in range(1001)), "1,000 classes"),
    ],
    ids=lambda value: value[-24:] if isinstance(value, str) else "bytes",
)
def test_an_invalid_table_is_rejected_with_its_location(content, message):
    with pytest.raises(InputError, match=message):
        load_table(content)


@pytest.mark.parametrize("block_bytes", [1, 7, 50])
@pytest.mark.parametrize("last_rows", ["\n\n\n1,2,3\n", '"two\nlines",2,3\n', "1,NA,3,\n"])
def test_the_block_size_does_not_change_the_table(monkeypatch, block_bytes, last_rows):
    expected = load_table(LONG + last_rows).main
    monkeypatch.setattr("trainer.data.loaders.tables.delimited._BLOCK_BYTES", block_bytes)
    actual = load_table(LONG + last_rows).main
    np.testing.assert_array_equal(actual.inputs, expected.inputs)
    assert actual.labels.tolist() == expected.labels.tolist()
    with pytest.raises(InputError, match=r"t\.csv:65 has 4 cells"):
        load_table(LONG + "1,2,3,4\n")


def test_late_rows_may_end_in_empty_cells():
    assert load_table(LONG + "1,2,3,,\n").main.inputs[-1].tolist() == [2, 3]


@pytest.mark.parametrize(
    ("limit", "value", "unit"),
    [("MAX_ROWS", 10, "rows"), ("MAX_VALUES", 100, "values"), ("MAX_DATA_BYTES", 100, "bytes")],
)
def test_a_table_beyond_a_limit_is_rejected(monkeypatch, limit, value, unit):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match=f"limit of {value} {unit}"):
        load_table(LONG)


def test_an_endless_line_is_rejected():
    with pytest.raises(InputError, match="characters in a line"):
        load_table(gzip.compress(b"1," * limits.MAX_LINE_LENGTH, 1))


def test_text_columns_and_empty_cells_are_reported():
    rows = [["PassengerId", "Survived", "Name", "Sex", "Age", "Ticket", "Children", "Unused"]]
    for index in range(40):
        ticket = f"A/{index}" if index % 4 == 0 else 1000 + index
        age = ["NA", "", "?"][index] if index < 3 else 20 + index
        sex, children = ["male", "Female", "female"][index % 3], [0, 1, 2, "3+"][index % 4] if index < 16 else 0
        rows.append([index + 1, index % 2, f'"Doe, No. {index}"', sex, age, ticket, children, ""])
    source = load_table(format_csv(rows))
    assert source.main.columns == ("sex", "age", "children")
    assert source.main.categories == {0: ("female", "male"), 2: ("0", "1", "2", "3+")}
    labels_note, unused_note, *other_notes = source.notes
    assert labels_note == "The labels are in column 'Survived'."
    assert unused_note.endswith("'PassengerId', 'Name', 'Ticket', 'Unused'.")
    assert other_notes == ["Filled in 3 empty cells.", "Encoded 2 text columns as categories: 'Sex', 'Children'."]


@pytest.mark.parametrize("name", ["class", "Target", "y", "species", "size"])
@pytest.mark.parametrize("position", [0, 2])
def test_a_named_label_column_is_found_and_reported(name, position):
    rows = [["a", "b"], *map(list, MEASUREMENTS)]
    for row, label in zip(rows, [name, *SIZES], strict=True):
        row.insert(position, label)
    source = load_table(format_csv(rows))
    assert summarize_table(source) == (MEASUREMENTS, SIZES, ("a", "b"))
    assert source.notes == (f"The labels are in column {name!r}.",)


def test_a_coordinate_called_y_is_not_the_label():
    rows = [["x", "y", "cluster"], *([*row, size] for row, size in zip(MEASUREMENTS, SIZES, strict=True))]
    assert summarize_table(load_table(format_csv(rows))) == (MEASUREMENTS, SIZES, ("x", "y"))


@pytest.mark.parametrize("labels", [SIZES, ["0", "1"] * 15])
@pytest.mark.parametrize("position", ["first", "last"])
def test_a_table_without_a_header_has_its_label_at_either_end(labels, position):
    rows = [
        [label, *row] if position == "first" else [*row, label] for row, label in zip(MEASUREMENTS, labels, strict=True)
    ]
    source = load_table(format_csv(rows), "iris.data")
    assert summarize_table(source) == (MEASUREMENTS, labels, ())
    assert f"in the {position} column" in source.notes[0]


def test_a_count_at_one_end_is_not_taken_for_the_label():
    source = load_table(format_csv([index % 17, index + 0.5, index % 2] for index in range(100)))
    assert set(source.main.labels) == {"0", "1"}


def test_a_table_of_only_text_needs_no_header():
    rows = [["pe"[index % 2], "xy"[index % 3 == 0], "abc"[index % 3]] for index in range(30)]
    assert len(load_table(format_csv(rows), label_column="first").main) == 30
    assert len(load_table(format_csv([["edible", "cap", "odor"], *rows]), label_column="edible").main) == 30


@pytest.mark.parametrize(
    ("header", "candidates"),
    [("", ("first", "last")), ("a,b,c\n", ("a", "c")), ("class,b,target\n", ("class", "target"))],
)
def test_an_ambiguous_label_column_lists_the_candidates(header, candidates):
    content = header + format_csv([index % 2, index + 0.5, index % 3] for index in range(30))
    with pytest.raises(LabelColumnError, match="--label-column") as error:
        load_table(content)
    assert pickle.loads(pickle.dumps(error.value)).candidates == candidates
    assert list_label_columns(Path("t.csv")) == LabelColumns(candidates, None)
    for option in (candidates[1], "3"):
        assert set(load_table(content, label_column=option).main.labels) == {"0", "1", "2"}
    with pytest.raises(LabelColumnError, match="has no column 'other'"):
        load_table(content, label_column="other")


def test_list_label_columns_gives_the_selected_column():
    assert list_label_columns(write_file("t.csv", CLEAN)) == LabelColumns(("label", "height"), "label")
    assert list_label_columns(Path()) == LabelColumns()


@pytest.mark.parametrize(
    "layout",
    [
        "label first",
        "label last",
        "one-hot",
        "Kaggle",
        "sorted names",
        "row and column",
        "pandas",
        "pandas index",
        "savetxt",
    ],
)
def test_mnist_in_each_usual_layout(digits, layout):
    pixels, labels = digits.inputs[:30].reshape(-1, 784), digits.labels[:30].astype(int)
    first, last = np.column_stack([labels, pixels]), np.column_stack([pixels, labels])
    grid_names = [f"{row}x{column}" for row in range(1, 29) for column in range(1, 29)]
    writers = {
        "label first": lambda: format_csv(first),
        "label last": lambda: format_csv(last),
        "one-hot": lambda: format_csv(np.column_stack([pixels, np.eye(10, dtype=int)[labels]]), " "),
        "Kaggle": lambda: format_csv([["label", *PIXEL_NAMES], *first]),
        "sorted names": lambda: pd.DataFrame(last, columns=[*PIXEL_NAMES, "digit"]).sort_index(axis=1).to_csv(),
        "row and column": lambda: pd.DataFrame(first, columns=["label", *grid_names]).sort_index(axis=1).to_csv(),
        "pandas": lambda: pd.DataFrame(first).to_csv(index=False),
        "pandas index": lambda: pd.DataFrame(last).to_csv(),
        "savetxt": lambda: format_csv([[f"{value:.18e}" for value in row] for row in first], " "),
    }
    examples = load_table(writers[layout]()).main
    np.testing.assert_array_equal(examples.inputs, pixels)
    assert examples.labels.tolist() == digits.labels[:30].tolist()


def test_a_data_frame_is_read_like_its_csv():
    frame = pd.DataFrame(
        {
            "Mass": pd.array([1, None, 3, 4], "Int64"),
            "sex": pd.Categorical(["f", "m", None, "f"]),
            "tame": [True, False, True, True],
            "seen": pd.to_datetime(["2027-01-08", None, "2027-01-09", "2027-01-10"]),
            "species": ["a", "b", "a", "b"],
        }
    )
    actual, expected = load_source(frame).main, load_table(frame.to_csv()).main
    np.testing.assert_array_equal(actual.inputs, expected.inputs)
    assert (actual.columns, actual.categories) == (("mass", "sex", "tame", "seen"), {1: ("f", "m")})
    assert load_source((frame.drop(columns="species"), frame["species"])).main.labels.tolist() == list("abab")


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["cat", "a;b", 'say "hi"', "été", "x,y", "two\nlines", "7"]),
            *[st.floats(-1e6, 1e6, width=32)] * 2,
        ),
        min_size=1,
    ),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_csv_writer_output_round_trips(rows, separator, quoting):
    rows = [*rows, ("cat", 0.5, 0.5), ("cat", 0.5, 0.5)]  # Settles the decimal mark, and is no row of totals.
    csv.writer(text := io.StringIO(), delimiter=separator, quoting=quoting).writerows([("label", "a", "b"), *rows])
    examples = load_table(text.getvalue()).main
    np.testing.assert_allclose(examples.inputs, [row[1:] for row in rows], rtol=1e-9)
    assert examples.labels.tolist() == [row[0] for row in rows]


@given(st.sampled_from(["", "label,a\n", LONG]), st.text('012.,;-e" \n\tx'))
def test_any_text_is_a_table_or_is_rejected_by_name(head, body):
    try:
        is_handled = not np.isinf(load_table(head + body).main.inputs).any()
    except InputError as error:
        is_handled = "t.csv" in str(error)
    assert is_handled


@pytest.mark.parametrize("name", ["sample_id", "CustomerID", "rownames", "index", "Row Number"])
def test_shuffled_identifiers_are_left_out(name):
    identifiers = np.random.default_rng(0).permutation(1000)[:30]
    rows = [[identifier, *row, size] for identifier, row, size in zip(identifiers, MEASUREMENTS, SIZES, strict=True)]
    source = load_table(format_csv([[name, "a", "b", "label"], *rows]))
    assert source.main.columns == ("a", "b")
    assert repr(name) in source.notes[-1]


@pytest.mark.parametrize(("name", "values"), [("acid", [7, 3, 9]), ("index", [1.5, 1.3, 1.4]), ("shop_id", [1, 2, 1])])
def test_a_measurement_with_a_name_like_an_identifier_is_an_input(name, values):
    assert load_table(format_csv([[name, "label"], *zip(values, "aba", strict=True)])).main.columns == (name,)


def test_row_numbers_are_never_inferred_to_be_the_labels():
    with pytest.raises(LabelColumnError):
        load_table(format_csv([index, 0, 255, *[0] * 782] for index in range(40)))


def test_a_copy_of_the_labels_is_left_out():
    frame = pd.DataFrame(MEASUREMENTS, columns=["a", "b"]).assign(target=[1, 0] * 15, target_name=SIZES)
    for data in (frame, (frame, SIZES)):
        source = load_source(data)
        assert source.main.columns == ("a", "b")
        assert "'target_name'" in source.notes[-1]


@pytest.mark.parametrize("placeholder", ["-", "--", ".", "None", "unknown"])
def test_a_placeholder_among_numbers_is_an_empty_cell(placeholder):
    cells = [placeholder if index % 4 == 3 else index + 0.5 for index in range(24)]
    expected = [np.nan if cell == placeholder else cell for cell in cells]
    np.testing.assert_array_equal(load_column(cells), expected)


def test_a_placeholder_among_text_or_codes_is_a_category():
    source = load_table("label,a,b\n" + "0,+,1\n1,-,2\n0,+,none\n" * 3)
    assert source.main.categories == {0: ("+", "-"), 1: ("1", "2", "none")}


def test_frequent_formula_errors_do_not_make_a_column_text():
    with pytest.raises(InputError, match="'#VALUE!' is not a number"):
        load_column([1.5, 2.5, "#VALUE!"] * 5)


def test_a_row_of_pixels_that_pandas_renamed_is_left_out(digits):
    rows = np.column_stack([digits.labels, digits.inputs.reshape(len(digits), -1)])[:20]
    source = load_table(pd.read_csv(io.StringIO(format_csv(rows))).to_csv(index=False))
    assert source.main.labels.tolist() == digits.labels[1:20].tolist()
    assert source.notes[0] == "Left out 1 row above the table."


def test_the_counts_that_start_a_scikit_learn_file_are_not_names():
    source = load_table("3,3,small,large\n0.5,1.5,2.5,0\n1.5,2.5,3.5,1\n2.5,3.5,4.5,1\n")
    assert (source.main.columns, source.main.labels.tolist()) == ((), ["0", "1", "1"])


def test_a_first_row_with_a_code_among_numbers_is_data():
    rows = [["low", doors, size] for doors, size in zip(["5more", 2, 3] * 10, SIZES, strict=True)]
    assert load_table(format_csv(rows)).main.labels.tolist() == SIZES


def test_integer_coordinates_are_not_the_labels():
    rows = [[index % 17, index % 13, SIZES[index % 2]] for index in range(60)]
    with pytest.raises(LabelColumnError, match="'size'"):
        load_table(format_csv([["x", "y", "size", "weight"], *([*row, 0.5] for row in rows)]))
    assert load_table(format_csv([["x", "y", "size"], *rows])).main.columns == ("x", "y")


def test_measurements_named_like_one_hot_columns_are_inputs():
    assert load_table("label_width,label_height,class\n1.5,2,a\n3,4,b\n3,2,a\n").main.labels.tolist() == ["a", "b", "a"]


def test_a_regression_target_is_reported():
    assert "regression is not supported" in load_table(format_csv([["a", "target"], *MEASUREMENTS])).notes[-1]


@pytest.mark.parametrize("cell", ["0 255 " * 32, f'"{[0.5, 1.0] * 32}"'], ids=["spaces", "brackets"])
def test_a_column_of_number_lists_is_rejected(cell):
    with pytest.raises(InputError, match=r"t\.csv:2, column 'pixels' holds a list of numbers"):
        load_table(f"label,pixels,usage\n0,{cell},train\n1,{cell},test\n")


def test_a_libsvm_file_is_named():
    with pytest.raises(InputError, match="is a LIBSVM file"):
        load_table("5 153:3 154:18 155:18 156:126\n0 128:51 129:159 130:253 131:159\n", "t.txt")


def test_the_only_input_may_count_the_rows():
    assert load_table(format_csv(enumerate(SIZES))).main.inputs.tolist() == [[index] for index in range(30)]
