import pickle

from mnist_gui.services.result_delta import ResultAssembler, ResultDelta
from tests.support.canvas_ink import create_line
from trainer.ink.drawing import Drawing


def test_only_changed_rows_are_sent_even_if_a_request_is_one_result_behind(recognizer):
    def create_delta(first_row, second_row, known_row_keys):
        drawing = Drawing((*create_line(first_row), *create_line(second_row, origin=(30, 260))))
        return pickle.loads(
            pickle.dumps(ResultDelta.from_result(recognizer.recognize_drawing(drawing), known_row_keys))
        )

    assembler = ResultAssembler()
    first = assembler.assemble_result(create_delta("42", "7", ()))
    early_keys = assembler.known_row_keys
    assert assembler.assemble_result(create_delta("58", "3", early_keys)).text == "58\n3"
    delta = create_delta("42", "73", early_keys)
    assert [row.text for row in delta.new_rows.values()] == ["73"]
    result = assembler.assemble_result(delta)
    assert result.text == "42\n73"
    assert result.rows[0] is first.rows[0]
