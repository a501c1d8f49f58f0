"""Notices that the user sees once: the offer of a desktop shortcut, and of a model that reads operators."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from mnist_gui.storage.symbol_set import DIGIT_SET
from mnist_gui.ui.context import AppContext
from mnist_gui.ui.notifier import Notice
lazy from mnist_gui.desktop import shortcut

_SHORTCUT_KEY = "notices/shortcut_offered"
_OPERATORS_KEY = "notices/operators_offered"


def offer_shortcut(context: AppContext) -> None:
    def show_offer(can_offer: bool) -> None:
        if can_offer:
            context.settings.setValue(_SHORTCUT_KEY, True)
            actions = {"Add shortcut": partial(install_shortcut, context)}
            context.notifier.show_notice(
                Notice("Open this app from your desktop next time?", actions, topic="shortcut", is_deferrable=True)
            )

    if not context.settings.contains(_SHORTCUT_KEY):
        context.tasks.storage.run(lambda: shortcut.can_offer_shortcut(), show_offer)  # Imports it on that thread.


def install_shortcut(context: AppContext) -> None:
    def show_confirmation(paths: list[Path]) -> None:
        context.notifier.show_status(shortcut.format_installation(paths))

    context.tasks.storage.run(shortcut.install_shortcut, show_confirmation)


def remove_shortcut(context: AppContext) -> None:
    def show_confirmation(paths: list[Path]) -> None:
        context.notifier.show_status(shortcut.format_removal(paths))

    context.tasks.storage.run(shortcut.remove_shortcut, show_confirmation)


def offer_operators(context: AppContext, retrain: Callable[[], object]) -> None:
    """If the selected model of digits has no classes for operators, say so, with the two remedies."""
    models = context.models
    entry, shipped = models.selections.get(DIGIT_SET.id), models.registry.shipped
    if not models.symbol_set.is_digits or entry is None or entry.labels.has_operators or entry.is_shipped:
        return
    if not context.settings.contains(_OPERATORS_KEY):
        context.settings.setValue(_OPERATORS_KEY, True)
        text = f"Your model “{entry.title}” reads only digits, so signs such as + and = show as “?”."
        actions = {"Retrain": retrain, "Use shipped": lambda: models.use_model(shipped)}
        context.notifier.show_notice(Notice(text, actions, topic="operators"))
