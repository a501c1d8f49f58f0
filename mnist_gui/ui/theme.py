"""The window's look: light and dark colors, the interface scale and icons. The rules are in `resources/style.qss`."""

import re
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from string import Template
from typing import Literal, cast
from weakref import WeakKeyDictionary

import shiboken6
from PySide6.QtCore import QObject, QSettings, Qt, Signal
from PySide6.QtGui import QAction, QColor, QFont, QFontDatabase, QPalette, QPixmap
from PySide6.QtWidgets import QAbstractButton, QApplication
lazy import qtawesome

MIN_SCALE, MAX_SCALE = 0.8, 2.5
_MIN_POINT_SIZE = 10
_GENERIC_FONT_FAMILY = "Sans Serif"
_PREFERRED_FONT_FAMILIES = ("Inter", "Noto Sans")
_RESOURCES = Path(__file__).with_name("resources")

type IconColor = Literal["muted", "text", "accent", "on_accent", "warning"]


@dataclass(frozen=True)
class Colors:
    is_dark: bool
    window: QColor
    surface: QColor  # Cards, and the canvas.
    control: QColor
    control_hover: QColor
    border: QColor
    text: QColor
    muted: QColor
    disabled: QColor
    accent: QColor
    accent_hover: QColor
    accent_soft: QColor
    on_accent: QColor
    warning: QColor
    warning_soft: QColor
    series: tuple[QColor, ...]  # Blue and orange come first, because most color-blind people can tell them apart.


LIGHT_COLORS = Colors(
    is_dark=False,
    window=QColor("#f1f3f8"),
    surface=QColor("#ffffff"),
    control=QColor("#eff1f6"),
    control_hover=QColor("#e2e6ef"),
    border=QColor("#dbe0ec"),
    text=QColor("#14161f"),
    muted=QColor("#596480"),
    disabled=QColor("#aab1c2"),
    accent=QColor("#2a5fe6"),
    accent_hover=QColor("#1f4fcc"),
    accent_soft=QColor("#e5edfd"),
    on_accent=QColor("#ffffff"),
    warning=QColor("#b8500a"),
    warning_soft=QColor("#fdf0e3"),
    series=tuple(map(QColor, ("#2a5fe6", "#e0701f", "#12805c", "#9340bf", "#c22b5c", "#0e7c93"))),
)
DARK_COLORS = Colors(
    is_dark=True,
    window=QColor("#101218"),
    surface=QColor("#1a1d26"),
    control=QColor("#272b38"),
    control_hover=QColor("#333949"),
    border=QColor("#2f3444"),
    text=QColor("#eef0f6"),
    muted=QColor("#9ca6bf"),
    disabled=QColor("#555d73"),
    accent=QColor("#74a4ff"),
    accent_hover=QColor("#93b8ff"),
    accent_soft=QColor("#222f4d"),
    on_accent=QColor("#0c1222"),
    warning=QColor("#ffab5c"),
    warning_soft=QColor("#3a2b1e"),
    series=tuple(map(QColor, ("#74a4ff", "#ffa44f", "#4fd1a1", "#cd93f5", "#ff86ab", "#5cd0e6"))),
)


class ThemeMode(StrEnum):
    SYSTEM = "system"
    LIGHT = "light"
    DARK = "dark"


_COLOR_SCHEMES = {ThemeMode.LIGHT: Qt.ColorScheme.Light, ThemeMode.DARK: Qt.ColorScheme.Dark}


def get_colors() -> Colors:
    """Return the colors that go with the application's palette."""
    return DARK_COLORS if QApplication.palette().base().color().lightness() < 128 else LIGHT_COLORS


def apply_opacity(color: QColor, opacity: float) -> QColor:
    return QColor(color.red(), color.green(), color.blue(), round(255 * opacity))


class Theme(QObject):
    """Applies the user's mode and scale to the application, and stores them."""

    changed = Signal()

    def __init__(self, settings: QSettings, parent: QObject) -> None:
        super().__init__(parent)
        self._settings = settings
        self._icons: WeakKeyDictionary[QAction | QAbstractButton, tuple[str, IconColor]] = WeakKeyDictionary()
        self._are_icons_loaded = False
        self._presentation_factor = 1.0
        stored_mode = str(settings.value("theme/mode"))
        self.mode = ThemeMode(stored_mode) if stored_mode in ThemeMode else ThemeMode.SYSTEM
        stored_zoom = cast("float", settings.value("theme/zoom", type=float))  # 0 if absent or invalid.
        self.zoom = _clamp_scale(stored_zoom or 1)
        self.set_mode(self.mode)
        QApplication.styleHints().colorSchemeChanged.connect(self._apply_style)

    @property
    def scale(self) -> float:
        """The factor by which text and controls are enlarged."""
        return _clamp_scale(self.zoom * self._presentation_factor)

    def set_mode(self, mode: ThemeMode) -> None:
        self.mode = mode
        self._settings.setValue("theme/mode", mode.value)
        # This reaches what the system draws, such as the title bar. Some platforms ignore it.
        QApplication.styleHints().setColorScheme(_COLOR_SCHEMES.get(mode, Qt.ColorScheme.Unknown))
        self._apply_style()

    def toggle_dark_mode(self) -> None:
        self.set_mode(ThemeMode.LIGHT if get_colors().is_dark else ThemeMode.DARK)

    def set_zoom(self, zoom: float) -> None:
        self.zoom = _clamp_scale(zoom)
        self._settings.setValue("theme/zoom", self.zoom)
        self._apply_style()

    def set_presentation_factor(self, factor: float) -> None:
        """Enlarge the interface by `factor` besides the zoom, without storing it."""
        if factor != self._presentation_factor:
            self._presentation_factor = factor
            self._apply_style()

    def bind_icon(self, target: QAction | QAbstractButton, name: str, color: IconColor = "muted") -> None:
        """Give `target` the QtAwesome icon `name`, and keep it in the theme's `color`."""
        self._icons[target] = name, color
        if self._are_icons_loaded:
            _set_icon(target, name, color)
        else:
            blank = QPixmap(1, 1)  # Without any icon, a tool button would show its text, and later change its size.
            blank.fill(Qt.GlobalColor.transparent)
            target.setIcon(blank)

    def load_icons(self) -> None:
        """Show the bound icons. This loads the icon fonts, for which the first paint should not wait."""
        self._are_icons_loaded = True
        for target, (name, color) in list(self._icons.items()):
            if shiboken6.isValid(target):
                _set_icon(target, name, color)

    def _apply_style(self) -> None:
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        scheme = _COLOR_SCHEMES.get(self.mode, application.styleHints().colorScheme())
        colors = DARK_COLORS if scheme == Qt.ColorScheme.Dark else LIGHT_COLORS
        font = _create_font(self.scale)
        style_sheet = _create_style_sheet(colors, self.scale, font.pointSizeF())
        if style_sheet != application.styleSheet():
            if application.styleSheet():
                # Replacing a style sheet directly repolishes each widget once per ancestor, which is far slower.
                application.setStyleSheet("")
            else:
                application.setStyle("Fusion")  # The one style that follows a palette and a style sheet everywhere.
            application.setPalette(_create_palette(colors))
            application.setFont(font)
            application.setStyleSheet(style_sheet)
        if self._are_icons_loaded:
            self.load_icons()
        self.changed.emit()


def _clamp_scale(scale: float) -> float:
    return round(min(MAX_SCALE, max(MIN_SCALE, scale)), 2)


def _create_font(scale: float) -> QFont:
    font = QFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.GeneralFont))
    font.setPointSizeF(max(font.pointSizeF(), _MIN_POINT_SIZE) * scale)
    if font.family() == _GENERIC_FONT_FAMILY:  # The desktop names no font, and the usual substitute is very wide.
        font.setFamilies([*_PREFERRED_FONT_FAMILIES, _GENERIC_FONT_FAMILY])
    return font


def _set_icon(target: QAction | QAbstractButton, name: str, color: IconColor) -> None:
    colors = get_colors()
    checked_colors = dict.fromkeys(("color_on", "color_on_active"), colors.accent) if color == "muted" else {}
    target.setIcon(qtawesome.icon(name, color=getattr(colors, color), color_disabled=colors.disabled, **checked_colors))


def _create_style_sheet(colors: Colors, scale: float, point_size: float) -> str:
    """Fill in the template. Lengths in `px` are scaled, and those in `rem` are multiples of the font's size."""
    names = {name: color.name() for name, color in vars(colors).items() if isinstance(color, QColor)}
    text = (_RESOURCES / "style.qss").read_text("utf-8")
    text = re.sub(r"(\d+)px", lambda match: f"{round(int(match[1]) * scale)}px", text)
    text = re.sub(r"([\d.]+)rem", lambda match: f"{float(match[1]) * point_size:.1f}pt", text)
    return Template(text).substitute(
        names, resources=_RESOURCES.as_posix(), shade="dark" if colors.is_dark else "light"
    )


def _create_palette(colors: Colors) -> QPalette:
    palette, role = QPalette(colors.control, colors.window), QPalette.ColorRole
    text_roles = (role.Text, role.WindowText, role.ButtonText, role.ToolTipText)
    for roles, color in (
        ((role.Base, role.ToolTipBase), colors.surface),
        ((role.AlternateBase,), colors.control),
        (text_roles, colors.text),
        ((role.PlaceholderText,), colors.muted),
        ((role.Highlight, role.Accent, role.Link), colors.accent),
        ((role.HighlightedText,), colors.on_accent),
    ):
        for color_role in roles:
            palette.setColor(color_role, color)
    for color_role in text_roles:
        palette.setColor(QPalette.ColorGroup.Disabled, color_role, colors.disabled)
    return palette
