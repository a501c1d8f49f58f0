from mnist_gui.ui.widgets.elided_label import ElidedLabel


def test_the_label_is_as_tall_as_its_lines_up_to_a_limit(qtbot):
    qtbot.addWidget(label := ElidedLabel(max_line_count=2))
    label.resize(200, 20)
    line_counts = []
    for text, is_error in (("short", False), ("<b>🏠 word " * 40, False), ("<b>🏠 word " * 40, True)):
        label.set_text(text, is_error=is_error)
        line_counts.append(label.sizeHint().height() / label.fontMetrics().height())
    assert line_counts == [1, 2, 5]
    assert "&lt;b&gt;" in label.toolTip()
