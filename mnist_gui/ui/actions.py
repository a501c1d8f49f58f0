"""The menu bar: every command of the window, with its keys."""

from functools import partial

from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QMenu

from mnist_gui import NAME
from mnist_gui.ui import offers
from mnist_gui.ui.theme import ThemeMode
from mnist_gui.ui.widgets.actions import ActionFactory
from mnist_gui.ui.widgets.controls import format_shortcut
from mnist_gui.ui.widgets.dialogs import show_information
lazy from mnist_gui.ui.main_window import MainWindow

_ZOOM_STEP = 1.15
_SEPARATOR = None

_HELP_TEXT = """\
Write a number or an expression, at any size and anywhere on the canvas. End it with = to see the answer.

If a symbol is misread, tap it and press the right key. Press ? if it is not a symbol at all. The next one like it \
is read your way, and Undo ({undo}) takes a correction back.

Retrain ({retrain}) fits a new model while you watch. Network shows how the model reads, Errors what it gets wrong, \
and Samples what you have taught it. To teach it symbols of your own, create a symbol set in Samples."""

_ABOUT_TEXT = """\
Reads handwriting with a small JAX and Flax network. MIT license.

MNIST is by Yann LeCun, Corinna Cortes and Christopher Burges (CC BY-SA 3.0). \
The 8×8 digits are by E. Alpaydin and C. Kaynak (CC BY 4.0).

Your samples and models are in {data_directory}"""


def create_menus(window: MainWindow) -> None:
    factory = ActionFactory(window.context.theme, window)
    menus = {
        "&File": _create_file_actions(window, factory),
        "&Edit": _create_edit_actions(window),
        "&View": _create_view_actions(window, factory),
        "&Model": _create_model_actions(window, factory),
        "&Help": _create_help_actions(window, factory),
    }
    for title, actions in menus.items():
        _fill_menu(window.menuBar().addMenu(title), actions)


def _fill_menu(menu: QMenu, actions: list[QAction | None]) -> None:
    for action in actions:
        if action is _SEPARATOR:
            menu.addSeparator()
        else:
            menu.addAction(action)


def _create_file_actions(window: MainWindow, factory: ActionFactory) -> list[QAction | None]:
    create = factory.create_action
    return [
        window.canvas_panel.canvas_actions.open,
        create("&Import Samples…", lambda: window.load_side_panel().samples_tab.set_bar.import_files()),
        create("&Export Samples…", lambda: window.load_side_panel().samples_tab.set_bar.export_set()),
        _SEPARATOR,
        create("Add Desktop &Shortcut", partial(offers.install_shortcut, window.context)),
        create("&Remove Desktop Shortcut", partial(offers.remove_shortcut, window.context)),
        _SEPARATOR,
        create("&Quit", window.close, ["Ctrl+Q"]),
    ]


def _create_edit_actions(window: MainWindow) -> list[QAction | None]:
    actions = window.canvas_panel.canvas_actions
    return [
        *(actions.undo, actions.redo, actions.clear, _SEPARATOR),
        *(*actions.tools.values(), _SEPARATOR),
        *(actions.copy_text, actions.copy_answer, actions.paste, _SEPARATOR),
        *(actions.merge, actions.split, actions.read_as_one),
    ]


def _create_view_actions(window: MainWindow, factory: ActionFactory) -> list[QAction | None]:
    create, theme = factory.create_action, window.context.theme
    titles = {ThemeMode.SYSTEM: "S&ystem Theme", ThemeMode.LIGHT: "&Light Theme", ThemeMode.DARK: "&Dark Theme"}
    modes = {mode: create(title, partial(theme.set_mode, mode)) for mode, title in titles.items()}
    group = QActionGroup(window)
    for action in modes.values():
        group.addAction(action).setCheckable(True)
    modes[theme.mode].setChecked(True)
    theme.changed.connect(lambda: modes[theme.mode].setChecked(True))
    tab_titles = ("&Network", "&Errors", "&Samples")
    return [
        *(
            create(title, partial(window.show_tab, index), [f"Ctrl+{index + 1}"])
            for index, title in enumerate(tab_titles)
        ),
        _SEPARATOR,
        create("Zoom &In", lambda: theme.set_zoom(theme.zoom * _ZOOM_STEP), ["Ctrl++", "Ctrl+="]),
        create("Zoom &Out", lambda: theme.set_zoom(theme.zoom / _ZOOM_STEP), ["Ctrl+-"]),
        create("&Actual Size", partial(theme.set_zoom, 1), ["Ctrl+0"]),
        create("&Full Screen", window.toggle_full_screen, ["F11", "Ctrl+Meta+F"]),
        _SEPARATOR,
        window.toggle_theme_action,
        *modes.values(),
    ]


def _create_model_actions(window: MainWindow, factory: ActionFactory) -> list[QAction | None]:
    create, models = factory.create_action, window.context.models
    return [
        create("&Retrain", window.start_training, ["Ctrl+R"]),
        create("&Teach by Drawing Examples", window.canvas_panel.start_guided_session, ["Ctrl+T"]),
        create("&New Symbol Set…", window.create_symbol_set, ["Ctrl+N"]),
        _SEPARATOR,
        create("Use the &Shipped Model", partial(models.use_model, models.registry.shipped)),
        window.show_models_action,
    ]


def _create_help_actions(window: MainWindow, factory: ActionFactory) -> list[QAction | None]:
    help_text = _HELP_TEXT.format(undo=format_shortcut("Ctrl+Z"), retrain=format_shortcut("Ctrl+R"))
    about_text = _ABOUT_TEXT.format(data_directory=window.context.data_directory)
    return [
        factory.create_action("&How to Use It", partial(show_information, window, "How to Use It", help_text), ["F1"]),
        factory.create_action(f"&About {NAME}", partial(show_information, window, NAME, about_text)),
    ]
