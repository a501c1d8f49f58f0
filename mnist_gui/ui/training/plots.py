"""The loss and accuracy plots of the visible runs, and their export."""

from PySide6.QtCore import QRectF, QSize, Qt, QTimer
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QMenu, QWidget

from mnist_gui.services.curves import TRAINING_SPLIT, Metric, format_csv
from mnist_gui.storage.run_store import RunRecord
from mnist_gui.ui.context import AppContext
from mnist_gui.ui.theme import get_colors
from mnist_gui.ui.training.axes import get_live_length
from mnist_gui.ui.training.controller import TrainingController
from mnist_gui.ui.training.metric_plot import MetricPlot, PlotOptions, PlottedRun
from mnist_gui.ui.training.run_list import get_run_color
from mnist_gui.ui.widgets.controls import create_label
from mnist_gui.ui.widgets.elided_label import ElidedLabel
from mnist_gui.ui.widgets.figures import Figure, add_export_actions, export_content
from mnist_gui.ui.widgets.layouts import create_column, create_row
from mnist_gui.ui.widgets.painting import ALIGN_LEFT, ALIGN_RIGHT, draw_elided_text, draw_rounded_rect, scale_font

_OPTION_TEXTS = {
    "is_by_epoch": "&Epochs on the X Axis",
    "is_logarithmic": "&Logarithmic Loss",
    "shows_whole_runs": "&Whole Length of Every Run",
}
_EXPORTED_PLOT_SIZE = (28, 18)  # In lines of text.


class RunPlots(QWidget):
    def __init__(self, context: AppContext, controller: TrainingController) -> None:
        super().__init__()
        self._context, self._history = context, controller.history
        self.loss_plot, self.accuracy_plot = MetricPlot(Metric.LOSS), MetricPlot(Metric.ACCURACY)
        self._key_label, self._unit_label = ElidedLabel(), ElidedLabel()
        self._current_id: str | None = None
        self.options = PlotOptions(
            *(
                bool(context.settings.value(f"training/{name}", value, bool))
                for name, value in PlotOptions()._asdict().items()
            )
        )
        columns = (
            create_column(create_row(create_label(title, "heading"), (label, 1)), (plot, 1), spacing=0)
            for title, label, plot in (
                ("Loss", self._key_label, self.loss_plot),
                ("Accuracy", self._unit_label, self.accuracy_plot),
            )
        )
        self.setLayout(create_row(*((column, 1) for column in columns), spacing=10))

        # The second plot is updated a few frames after the first, so that pointer events wait for only one of them.
        self._accuracy_timer = QTimer(self, singleShot=True, interval=50)
        self._accuracy_timer.timeout.connect(self._update_accuracy_plot)
        controller.progressed.connect(self._on_progressed)
        self._history.changed.connect(self._update_plots)
        self._history.current_changed.connect(self._update_plots)
        context.theme.changed.connect(self._on_theme_changed)

    def add_actions(self, menu: QMenu) -> None:
        """Add the plots' options and exports to `menu`."""
        for name, text in _OPTION_TEXTS.items():
            action = menu.addAction(text)
            action.setCheckable(True)
            action.triggered.connect(lambda is_checked, name=name: self.set_option(name, is_checked))
            menu.aboutToShow.connect(lambda action=action, name=name: action.setChecked(getattr(self.options, name)))
        menu.addAction("&Reset Zoom", self.reset_zoom)
        menu.addSeparator()
        add_export_actions(menu, self._context, self, self.create_figure)
        menu.addAction("Export as &CSV…", self.export_csv)

    def set_option(self, name: str, value: bool) -> None:
        """Set and store a field of `PlotOptions`."""
        self.options = self.options._replace(**{name: value})
        self._context.settings.setValue(f"training/{name}", value)
        self._update_plots()

    def reset_zoom(self) -> None:
        self.loss_plot.reset_zoom()
        self.accuracy_plot.reset_zoom()

    def export_csv(self) -> None:
        """Export every point of the visible runs. The byte order mark makes Excel read the names as UTF-8."""
        named_curves = [(run.name, run.curves) for run in self._list_runs()]
        export_content(self._context, self, "curves.csv", lambda: format_csv(named_curves).encode("utf-8-sig"))

    def create_figure(self) -> Figure:
        """Return both plots, as they are zoomed, at a fixed size and with a legend."""
        runs, line_height = self._list_runs(), self.fontMetrics().height()
        plot_size = QSize(*(line_count * line_height for line_count in _EXPORTED_PLOT_SIZE))
        legend_top = plot_size.height() + 2 * line_height

        def draw_figure(painter: QPainter) -> None:
            for index, source in enumerate((self.loss_plot, self.accuracy_plot)):
                left = index * (plot_size.width() + line_height)
                title_area = QRectF(left, 0, plot_size.width() - line_height, 1.5 * line_height)
                self._draw_plot_title(painter, title_area, source.plotted_metric, runs)
                _draw_plot(painter, source, QRectF(left, title_area.bottom(), plot_size.width(), plot_size.height()))
            for index, run in enumerate(runs):
                row, column = divmod(index, 2)
                left, top = column * (plot_size.width() + line_height), legend_top + 1.4 * line_height * row
                _draw_legend_entry(painter, QRectF(left, top, plot_size.width(), line_height), run)

        height = legend_top + round(1.4 * line_height * ((len(runs) + 1) // 2))
        return Figure("curves", "", QSize(2 * plot_size.width() + line_height, height), draw_figure)

    def _draw_plot_title(self, painter: QPainter, area: QRectF, metric: Metric, runs: list[PlottedRun]) -> None:
        painter.setFont(scale_font(self.font(), 1.1, bold=True))
        draw_elided_text(painter, area, f"{metric.capitalize()} {self._format_unit()}", get_colors().text, ALIGN_LEFT)
        painter.setFont(self.font())
        draw_elided_text(painter, area, _format_key(runs), get_colors().muted, ALIGN_RIGHT)

    def _format_unit(self) -> str:
        return "by epoch" if self.options.is_by_epoch else "by step"

    def _list_runs(self) -> list[PlottedRun]:
        current = self._history.current_record
        return [self._create_run(record, current) for record in reversed(self._history.visible_records)]

    def _create_run(self, record: RunRecord, current: RunRecord | None) -> PlottedRun:
        curves = self._history.get_curves(record)
        is_live = self._history.is_live(record)
        length = (
            get_live_length(curves.last_step, curves.started.steps) if is_live and curves.started else curves.last_step
        )
        is_current = current is not None and record.id == current.id
        return PlottedRun(record.id, record.name, get_run_color(record), curves, length, is_current)

    def _update_plots(self) -> None:
        current_id = current.id if (current := self._history.current_record) else None
        if current_id != self._current_id:
            self._current_id = current_id
            self.loss_plot.is_zoomed = self.accuracy_plot.is_zoomed = False
        self._update_loss_plot()
        self._update_accuracy_plot()

    def _update_loss_plot(self) -> None:
        runs = self._list_runs()
        self._key_label.set_text(_format_key(runs))
        self.loss_plot.set_runs(runs, self.options)

    def _update_accuracy_plot(self) -> None:
        runs = self._list_runs()
        is_untested = any(run.is_current and run.curves.started and not run.curves.held_out_split for run in runs)
        self._unit_label.set_text(f"on training data, {self._format_unit()}" if is_untested else self._format_unit())
        self.accuracy_plot.set_runs(runs, self.options)

    def _on_progressed(self) -> None:
        self._update_loss_plot()
        if not self._accuracy_timer.isActive():
            self._accuracy_timer.start()

    def _on_theme_changed(self) -> None:
        for plot in (self.loss_plot, self.accuracy_plot):
            plot.runs = self._list_runs()  # With the new colors.
            plot.apply_theme()


def _format_key(runs: list[PlottedRun]) -> str:
    splits = sorted({split for run in runs if (split := run.curves.held_out_split)}, reverse=True)
    return f"– {TRAINING_SPLIT}   ● {' or '.join(splits)}" if splits else f"– {TRAINING_SPLIT} only" if runs else ""


def _draw_plot(painter: QPainter, source: MetricPlot, area: QRectF) -> None:
    """Draw a copy of `source` that is laid out for the size of `area`."""
    plot = MetricPlot(source.plotted_metric, export_scale=painter.device().devicePixelRatioF())
    plot.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    plot.resize(area.size().toSize())
    plot.show()
    plot.set_runs(source.runs, source.options)
    if source.is_zoomed:
        plot.set_view_rect(source.view_box.viewRect())
    plot.draw_scene(painter, area)
    plot.close()
    plot.deleteLater()


def _draw_legend_entry(painter: QPainter, area: QRectF, run: PlottedRun) -> None:
    side, check = area.height(), run.curves.last_check
    draw_rounded_rect(
        painter, QRectF(area.x() + side, area.y() + 0.1 * side, 0.8 * side, 0.8 * side), run.color, radius=3
    )
    text = f"{run.name}: {check.accuracy:.1%} {run.curves.held_out_split} accuracy" if check else run.name
    draw_elided_text(painter, area.adjusted(2.2 * side, 0, 0, 0), text, get_colors().text, ALIGN_LEFT)
