"""`mnist-gui`: the window, and its use cases as commands.

Most imports are lazy, so that no command waits for another's libraries.
"""

import argparse
import locale
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
lazy import json

from mnist_gui.storage.paths import get_cache_directory, get_data_directory
from trainer import console
from trainer.errors import InputError
from trainer.runtime import configure_bulk_inference, configure_window_process, freeze_startup_objects
lazy from mnist_gui.desktop import shortcut
lazy from mnist_gui.desktop.startup import report_startup_failure
lazy from mnist_gui.services import recognition, training
lazy from mnist_gui.services.reading import recognize_inputs
lazy from mnist_gui.services.sources import iterate_inputs, load_samples
lazy from mnist_gui.services.workers import WorkerPool
lazy from mnist_gui.storage.error_log import format_and_log_error
lazy from mnist_gui.storage.model_registry import ModelRegistry
lazy from mnist_gui.storage.sample_database import DamagedStoreError
lazy from mnist_gui.storage.sample_store import SampleStore, format_addition
lazy from mnist_gui.storage.symbol_set import DIGIT_SET, SymbolSet, find_by_name
lazy from trainer.callbacks import TerminalReporter


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, or with none open the window. Return the exit status."""
    return console.run_command(
        _create_parser(), arguments, lambda error: format_and_log_error(error, get_data_directory())
    )


def open_window(_: argparse.Namespace) -> int:
    configure_window_process()
    try:
        with closing(WorkerPool(get_cache_directory())) as workers:
            workers.start_warmup(get_data_directory())  # First, so that JAX and Qt load in parallel.
            with freeze_startup_objects():
                import mnist_gui.services.images  # noqa: F401 - NumPy loads faster before PySide hooks every import.
                from mnist_gui.ui.app import run_application
            return run_application(get_data_directory(), workers)
    except Exception as error:  # A shortcut has no terminal on which to show it.
        report_startup_failure(error)
        return 1


def read_files(options: argparse.Namespace) -> int:
    configure_bulk_inference()
    with suppress(locale.Error):  # The environment may name a locale that is not installed.
        locale.setlocale(locale.LC_NUMERIC, "")
    symbol_set = _find_symbol_set(options)
    model_path = options.model or _get_selected_model_path(symbol_set)
    with freeze_startup_objects():
        service = recognition.RecognitionService(get_data_directory())
        recognizer = service.get_recognizer(recognition.ModelFile(model_path), symbol_set.id)
    status = 0
    if sample_error := service.reload_samples(recognizer, symbol_set.id):
        console.print_error(sample_error)
        status = 1
    for source, result in recognize_inputs(recognizer, iterate_inputs(options.files), single=options.single):
        if isinstance(result, InputError):
            console.print_error(str(result))
            status = 1
        else:
            print(json.dumps(result.to_record(source)) if options.json else result.text.replace("\n", "\t"))
    return status


def teach_samples(options: argparse.Namespace) -> int:
    store = SampleStore(get_data_directory())
    try:
        if options.new_store:
            _replace_damaged_store(store)
        symbol_set = find_by_name(store.get_symbol_sets(), options.symbol_set or DIGIT_SET.name)
        samples, errors = load_samples(options.files, DIGIT_SET.sample_labels if symbol_set == DIGIT_SET else None)
        for error in errors:
            console.print_error(error)
        if symbol_set:
            print(format_addition(len(samples), store.add_samples(samples, symbol_set.id)))
        elif samples:
            undo = store.create_symbol_set(options.symbol_set, samples=samples)
            print(f"Created the symbol set “{options.symbol_set}”. {format_addition(len(samples), undo)}")
    except DamagedStoreError as error:
        raise InputError(
            f"{error} Nothing was saved; add --new-store to continue with a new store beside it."
        ) from None
    return 1 if errors else 0


def retrain_model(options: argparse.Namespace) -> int:
    outcome = training.retrain_model(
        get_data_directory(), symbol_set=_find_symbol_set(options), on_event=TerminalReporter()
    )
    print(f"Saved as {outcome.entry.path}. {outcome.refusal or 'The canvas now uses it.'}")
    return 1 if outcome.refusal else 0


def change_shortcut(options: argparse.Namespace) -> None:
    if options.remove:
        print(shortcut.format_removal(shortcut.remove_shortcut()))
    else:
        print(shortcut.format_installation(shortcut.install_shortcut()))


def _find_symbol_set(options: argparse.Namespace) -> SymbolSet:
    """Commands use digits unless they name a set, whichever set the window shows."""
    return SampleStore(get_data_directory()).find_symbol_set(options.symbol_set) if options.symbol_set else DIGIT_SET


def _get_selected_model_path(symbol_set: SymbolSet) -> Path:
    entry, error = ModelRegistry(get_data_directory()).get_selected(symbol_set.id)
    if entry is None:
        raise InputError(error or f"“{symbol_set.name}” has no model yet; run mnist-gui retrain with the same --set.")
    if error:
        console.print_error(error)
    return entry.path


def _replace_damaged_store(store: SampleStore) -> None:
    try:
        store.check_integrity()
    except DamagedStoreError as error:
        console.print_error(f"{error} Samples are now saved in {store.start_new_store()}.")


def _create_parser() -> console.ArgumentParser:
    parser = console.ArgumentParser(prog="mnist-gui", description="Read handwriting. With no command, open the window.")
    parser.set_defaults(command=open_window)
    commands = parser.add_subparsers(metavar="COMMAND")

    read = commands.add_parser("read", help="read drawings and images as the window would, one line each")
    read.set_defaults(command=read_files)
    read.add_argument("--json", action="store_true", help="print confidences, boxes and answers too")
    read.add_argument("--single", action="store_true", help="each input holds one digit: give the best guess, never ?")
    read.add_argument("--model", type=Path, metavar="FILE", help="use this model instead of the selected one")

    teach = commands.add_parser("teach", help="add labeled drawings and images to your samples")
    teach.set_defaults(command=teach_samples)
    teach.add_argument("--new-store", action="store_true", help="if the sample store is damaged, start one beside it")

    retrain = commands.add_parser("retrain", help="do what the Retrain button does")
    retrain.set_defaults(command=retrain_model)

    for command in (read, teach, retrain):
        command.add_argument("--set", dest="symbol_set", metavar="NAME", help="use this symbol set instead of digits")
    for command in (read, teach):
        command.add_argument(
            "files", type=Path, nargs="+", action=console.ExpandWildcards, metavar="PATH", help="a file or a directory"
        )

    command = commands.add_parser("shortcut", help="put the app on the desktop and in the menu")
    command.set_defaults(command=change_shortcut)
    command.add_argument("--remove", action="store_true", help="remove it again")
    return parser
