"""A pyqtgraph plot of one metric: a faint line for each run's training batches, and dots for its held-out split."""

import html
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QGraphicsItem, QSizePolicy, QToolTip

from mnist_gui.services.curves import TRAINING_SPLIT, Curves, Metric, Series, downsample_series
from mnist_gui.ui.theme import apply_opacity, get_colors
from mnist_gui.ui.training import axes
from mnist_gui.ui.widgets.key_claims import claim_keys
from mnist_gui.ui.widgets.painting import create_round_pen, scale_font
from trainer.arrays import Array

_MAX_CURVE_POINTS = 160
_MAX_DOT_COUNT = 21
_SETTLED_FRACTION = 0.1  # Accuracy before this fraction of the x axis does not widen the y axis.
_ZOOM_KEYS = {Qt.Key.Key_Plus: 0.7, Qt.Key.Key_Equal: 0.7, Qt.Key.Key_Minus: 1 / 0.7}
_CURSOR_KEYS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}


class PlottedRun(NamedTuple):
    id: str
    name: str
    color: QColor
    curves: Curves
    length: float  # The steps that the x axis spans for it.
    is_current: bool = False


class PlotOptions(NamedTuple):
    is_by_epoch: bool = False
    is_logarithmic: bool = True  # Applies to the loss.
    shows_whole_runs: bool = False  # Otherwise the x axis cuts off runs that are much longer than the current one.


class _Axis(pg.AxisItem):  # type: ignore[misc]
    """An axis with few, round ticks and no line."""

    def __init__(self, orientation: str, format_value: Callable[[float], str], tick_pitch: float) -> None:
        self.is_logarithmic = False
        self._format_value, self._tick_pitch = format_value, tick_pitch
        self._line_height = 1
        super().__init__(orientation)

    def apply_theme(self, plot: MetricPlot) -> None:
        colors, self._line_height = get_colors(), plot.fontMetrics().height()
        self.setStyle(tickFont=scale_font(plot.font(), 0.88), tickLength=0, tickAlpha=255, hideOverlappingLabels=False)
        self.setPen(pg.mkPen(None))
        self.setTickPen(pg.mkPen(colors.border if self.grid else colors.surface, width=round(plot.pen_scale)))
        self.setTextPen(colors.muted)

    def boundingRect(self) -> QRectF:  # noqa: N802
        """pyqtgraph drops a label that leaves this rectangle, as one at either end of an axis with a grid would."""
        margin = self._line_height / 2 if self.grid else 0
        return QRectF(super().boundingRect()).adjusted(-2 * margin, -margin, 0, margin)

    def tickValues(self, minVal: float, maxVal: float, size: float) -> list[tuple[float, list[float]]]:  # noqa: N802, N803
        max_count = max(int(size / (self._tick_pitch * self._line_height)) + 1, 3)
        get_ticks = axes.get_logarithmic_ticks if self.is_logarithmic else axes.get_linear_ticks
        return [(maxVal - minVal, get_ticks(minVal, maxVal, max_count))] if maxVal > minVal else []

    def tickStrings(self, values: Sequence[float], _scale: float, _spacing: float) -> list[str]:  # noqa: N802
        return [self._format_value(10**value if self.is_logarithmic else value) for value in values]


class MetricPlot(pg.GraphicsView):  # type: ignore[misc]
    """The wheel or + and - zoom, dragging pans, and a double click or 0 resets. Left and Right move the cursor."""

    def __init__(self, metric: Metric, *, export_scale: float | None = None) -> None:
        """`export_scale` is the pixel ratio of the file that the plot is drawn into, unless it is for the screen."""
        super().__init__(background=None)
        self.plotted_metric, self.runs, self.options = metric, list[PlottedRun](), PlotOptions()
        self.is_zoomed = False
        self.view_box = pg.ViewBox(enableMenu=False, defaultPadding=0)
        self._x_axis = _Axis("bottom", _format_position, tick_pitch=3.6)
        self._y_axis = _Axis("left", self.format_value, tick_pitch=1.7)
        self._marker = pg.ScatterPlotItem(pxMode=True)
        self._items: dict[tuple[str, bool], tuple[object, pg.PlotCurveItem, pg.ScatterPlotItem]] = {}
        self._cursor_index = 0
        self._export_scale = export_scale

        self._layout = pg.GraphicsLayout()
        self._layout.setSpacing(0)
        self._layout.addItem(self._y_axis, 0, 0)
        self._layout.addItem(self.view_box, 0, 1)
        self._layout.addItem(self._x_axis, 1, 1)
        self.setCentralItem(self._layout)
        for axis in (self._x_axis, self._y_axis):
            axis.linkToView(self.view_box)
        self._y_axis.setGrid(255)
        self._y_axis.setZValue(-1000)
        self.view_box.disableAutoRange()
        self.view_box.setLimits(minXRange=1e-3, minYRange=1e-4, maxXRange=1e9)
        self.view_box.addItem(self._marker, ignoreBounds=True)
        self._marker.setZValue(10)
        self.view_box.sigRangeChangedManually.connect(self._on_zoomed)

        self.setAccessibleName(f"Plot of the {metric}")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setRenderHint(QPainter.RenderHint.Antialiasing)
        claim_keys(self, *_ZOOM_KEYS, *_CURSOR_KEYS, Qt.Key.Key_0)
        self.apply_theme()

    @property
    def is_logarithmic(self) -> bool:
        return self.plotted_metric == Metric.LOSS and self.options.is_logarithmic

    @property
    def pen_scale(self) -> float:
        """Device pixels for each pixel of the widget. pyqtgraph's pens are cosmetic, so Qt does not scale them."""
        return self._export_scale or self.devicePixelRatioF()

    def apply_theme(self) -> None:
        self.ensurePolished()
        line_height = self.fontMetrics().height()
        self.setBackground(get_colors().surface)
        self.setMinimumHeight(4 * line_height)
        self._layout.setContentsMargins(0, line_height / 2, line_height * 0.8, 0)
        for axis in (self._x_axis, self._y_axis):
            axis.apply_theme(self)
        self._x_axis.setHeight(line_height * 1.1)
        self._y_axis.setWidth(self.fontMetrics().horizontalAdvance("99.5%") + 4)
        self._remove_items(list(self._items))
        self.set_runs(self.runs, self.options)

    def set_runs(self, runs: list[PlottedRun], options: PlotOptions) -> None:
        if options != self.options:
            self.is_zoomed = False
        self.runs, self.options = runs, options
        self._y_axis.is_logarithmic = self.is_logarithmic
        self.view_box.setLimits(yMin=-12 if self.is_logarithmic else -1e39, yMax=39 if self.is_logarithmic else 1e39)
        if not self.is_zoomed:
            self._fit_ranges()
        self._update_curves()

    def reset_zoom(self) -> None:
        self.is_zoomed = False
        self.set_runs(self.runs, self.options)

    def set_view_rect(self, view_rect: QRectF) -> None:
        self.view_box.setRange(view_rect, padding=0)
        self._on_zoomed()

    def draw_scene(self, painter: QPainter, area: QRectF) -> None:
        """Draw the plot into an exported file, in an `area` of the widget's size.

        The curves are drawn here, in the file's coordinates. pyqtgraph draws them in data coordinates, with cosmetic
        pens, which many SVG viewers scale into solid areas. Its own SVG exporter fails on this version of Qt.
        """
        self.view_box.childGroup.hide()
        self.scene().prepareForPaint()
        self.scene().render(painter, area, self.sceneRect())
        self.view_box.childGroup.show()
        painter.save()
        painter.translate(area.topLeft())
        painter.setClipRect(self.view_box.sceneBoundingRect())
        for _, curve, dots in sorted(self._items.values(), key=lambda items: items[1].zValue()):
            pen, radius = curve.opts["pen"], dots.opts["size"] / 2
            painter.setPen(create_round_pen(pen.color(), pen.widthF() / self.pen_scale))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawPolyline(self._map_to_scene(*curve.getData()))
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(pen.color())
            for center in self._map_to_scene(*dots.getData()):
                painter.drawEllipse(center, radius, radius)
        painter.restore()

    def format_value(self, value: float) -> str:
        return f"{value:.3g}" if self.plotted_metric == Metric.LOSS else f"{100 * value:.4g}%"

    def format_hover_table(self, x: float) -> str:
        """Return a rich text table of each run's points that are nearest to `x` on the x axis."""
        rows = []
        for run in self.runs:
            cells = []
            for split, is_held_out in ((TRAINING_SPLIT, False), (run.curves.held_out_split, True)):
                positions, values = self._get_series(run, is_held_out)
                if len(positions) and x <= run.curves.last_step / self._get_steps_per_unit(run):
                    index = abs(positions - x).argmin()
                    note = "" if np.isclose(positions[index], x) else f" at {_format_position(positions[index])}"
                    cells.append(f"<td> {split} <b>{self.format_value(values[index])}</b>{note}</td>")
            if cells:
                swatch = f'<span style="color: {run.color.name()}">●</span>'
                rows.append(f"<tr><td>{swatch} {html.escape(run.name)}</td>{''.join(cells)}</tr>")
        position = f"Epoch {x:.3g}" if self.options.is_by_epoch else f"Step {x:,.0f}"
        return f'<b>{position}</b><table cellspacing="4" style="white-space: pre">{"".join(rows)}</table>'

    def viewportEvent(self, event: QEvent) -> bool:
        """The scene answers a tooltip event by hiding the tooltip, which here holds the values under the pointer."""
        return event.type() == QEvent.Type.ToolTip or bool(super().viewportEvent(event))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        if event.buttons() == Qt.MouseButton.NoButton:
            self._show_nearest_point(self.view_box.mapSceneToView(self.mapToScene(event.position().toPoint())))

    def mouseDoubleClickEvent(self, _event: QMouseEvent) -> None:
        self.reset_zoom()

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self._marker.setData([], [])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key in _ZOOM_KEYS:
            self.view_box.scaleBy((_ZOOM_KEYS[key], _ZOOM_KEYS[key]))
            self._on_zoomed()
        elif key == Qt.Key.Key_0:
            self.reset_zoom()
        elif key in _CURSOR_KEYS and (run := self._get_current_run()):
            positions, values = self._get_series(run, is_held_out=run.curves.last_check is not None)
            if len(positions):
                self._cursor_index = (self._cursor_index + _CURSOR_KEYS[key]) % len(positions)
                self._show_point(run, positions[self._cursor_index], self._to_axis(values)[self._cursor_index])
        else:
            event.ignore()

    def _get_current_run(self) -> PlottedRun | None:
        return next((run for run in self.runs if run.is_current), next(iter(self.runs), None))

    def _get_steps_per_unit(self, run: PlottedRun) -> int:
        return run.curves.steps_per_epoch if self.options.is_by_epoch else 1

    def _get_series(self, run: PlottedRun, is_held_out: bool) -> Series:
        """Return a series whose steps are in the unit of the x axis."""
        steps, values = run.curves.get_series(self.plotted_metric, is_held_out=is_held_out)
        return Series(steps / self._get_steps_per_unit(run), values)

    def _get_drawn_series(self, run: PlottedRun, is_held_out: bool, x_range: Sequence[float]) -> Series:
        """Return the points in `x_range` and their two neighbors, averaged if there are too many to draw."""
        positions, values = self._get_series(run, is_held_out)
        start, stop = np.searchsorted(positions, x_range)
        visible = slice(max(start - 1, 0), stop + 1)
        return downsample_series(Series(positions[visible], values[visible]), _MAX_CURVE_POINTS)

    def _to_axis(self, values: Array) -> Array:
        return np.log10(np.maximum(values, axes.MIN_LOGARITHMIC_VALUE)) if self.is_logarithmic else values

    def _map_to_scene(self, xs: Array, ys: Array) -> list[QPointF]:
        return [self.view_box.mapViewToScene(QPointF(x, y)) for x, y in zip(xs, ys, strict=True)]

    def _fit_ranges(self) -> None:
        current = self._get_current_run()
        lengths = {run.id: run.length / self._get_steps_per_unit(run) for run in self.runs}
        current_length = lengths[current.id] if current and not self.options.shows_whole_runs else 0
        x_limit = axes.get_x_limit(current_length or max(lengths.values(), default=0), lengths.values())

        def collect_values(runs: list[PlottedRun]) -> Array:
            parts = [np.empty(0)]
            for run in runs:
                for is_held_out in (False, True):
                    positions, values = self._get_drawn_series(run, is_held_out, (0, x_limit))
                    if self.plotted_metric == Metric.ACCURACY and len(positions):
                        values = values[positions >= _SETTLED_FRACTION * min(x_limit, positions[-1])]
                    parts.append(values)
            return np.concatenate(parts)

        values = (
            collect_values([current] if current else []),
            collect_values([r for r in self.runs if r is not current]),
        )
        if self.plotted_metric == Metric.LOSS:
            low, high = axes.get_loss_range(*values, is_logarithmic=self.is_logarithmic)
        else:
            low, high = axes.get_accuracy_range(*values)
        margin = 0.03 * (high - low)  # For the dots at the edges.
        self.view_box.setRange(xRange=(0, 1.02 * x_limit), yRange=(low - margin, high + margin), padding=0)

    def _update_curves(self) -> None:
        """Update the items whose data, range or color has changed."""
        x_range, (low, high) = self.view_box.viewRange()
        self._remove_items([key for key in self._items if key[0] not in {run.id for run in self.runs}])
        for run in self.runs:
            for is_held_out in (False, True):
                version = run.curves.last_check, None if is_held_out else run.curves.last_progress
                state = (version, run.color.rgb(), run.is_current, self.options, *x_range, low, high)
                previous_state, curve, dots = self._items.get((run.id, is_held_out)) or (None, *self._add_items())
                self._items[run.id, is_held_out] = state, curve, dots
                if state != previous_state:
                    positions, values = self._get_drawn_series(run, is_held_out, x_range)
                    margin = 10 * (high - low)  # Qt's rasterizer overflows on the coordinates of a diverged loss.
                    points = Series(positions, self._to_axis(values).clip(low - margin, high + margin))
                    self._set_item_data(curve, dots, run, points, is_held_out)

    def _set_item_data(
        self, curve: pg.PlotCurveItem, dots: pg.ScatterPlotItem, run: PlottedRun, points: Series, is_held_out: bool
    ) -> None:
        unit = self.fontMetrics().height() / 17
        is_main_curve = is_held_out or (self.plotted_metric == Metric.LOSS and run.curves.last_check is None)
        color = run.color if is_main_curve or run.is_current else apply_opacity(run.color, 0.6)
        pen = pg.mkPen(color, width=self.pen_scale * unit * (1.8 if is_main_curve else 1))
        curve.setData(*points, pen=pen, antialias=True, skipFiniteCheck=True)
        stride = len(points.steps) // _MAX_DOT_COUNT + 1
        dotted = slice(stride - 1, None, stride) if is_held_out else slice(0)
        dots.setSize(5.5 * unit)
        dots.setData(points.steps[dotted], points.values[dotted], pen=None, brush=color, antialias=True)
        for item in (curve, dots):
            item.setZValue(is_held_out + 2 * run.is_current)

    def _add_items(self) -> tuple[pg.PlotCurveItem, pg.ScatterPlotItem]:
        curve, dots = pg.PlotCurveItem(), pg.ScatterPlotItem()
        curve.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
        for item in (curve, dots):
            self.view_box.addItem(item, ignoreBounds=True)
        return curve, dots

    def _remove_items(self, keys: list[tuple[str, bool]]) -> None:
        for key in keys:
            _, curve, dots = self._items.pop(key)
            self.view_box.removeItem(curve)
            self.view_box.removeItem(dots)

    def _on_zoomed(self, *_: object) -> None:
        self.is_zoomed = True
        self._update_curves()

    def _show_nearest_point(self, pointer: QPointF) -> None:
        pixel_width, pixel_height = self.view_box.viewPixelSize()
        candidates = []
        for run in self.runs:
            for is_held_out in (False, True):
                positions, values = self._get_series(run, is_held_out)
                if len(positions):
                    heights = self._to_axis(values)
                    distances = np.hypot(
                        (positions - pointer.x()) / pixel_width, (heights - pointer.y()) / pixel_height
                    )
                    index = distances.argmin()
                    candidates.append((distances[index], run, positions[index], heights[index]))
        if candidates:
            self._show_point(*min(candidates, key=lambda candidate: candidate[0])[1:])

    def _show_point(self, run: PlottedRun, x: float, y: float) -> None:
        size = 0.6 * self.fontMetrics().height()
        self._marker.setData([x], [y], size=size, brush=run.color, pen=pg.mkPen(get_colors().surface, width=2))
        position = self.mapFromScene(self.view_box.mapViewToScene(QPointF(x, y)))
        position.setY(min(max(position.y(), 0), self.height()))
        position.setX(min(max(position.x(), 0), self.width()))
        QToolTip.showText(self.mapToGlobal(position), self.format_hover_table(x), self)


def _format_position(position: float) -> str:
    if abs(position) >= 1e6:
        return f"{position / 1e6:.6g}M"
    return f"{position / 1e3:.6g}k" if abs(position) >= 1e4 else f"{position:.5g}"
