"""The `mnist-train` command: fit, evaluate and predict."""

import argparse
import itertools
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import get_args

import msgspec

from trainer import console, serialization
from trainer.callbacks import SnapshotWriter, TerminalReporter, print_json
from trainer.data.options import LoadOptions, add_load_arguments
from trainer.errors import InputError, format_error
from trainer.events import Event, Failed, Finished, Progress
from trainer.model import Model
from trainer.presets import PRESETS
from trainer.recipe import Activation, Features, Optimizer, parse_layer_sizes
from trainer.runtime import configure_training_process, freeze_startup_objects, lower_process_priority
from trainer.supervision import Supervisor
lazy from trainer.data.loaders.bundled import load_bundled_source
lazy from trainer.data.loaders.sources import Data
lazy from trainer.data.model_inputs import load_inputs, load_labeled_inputs
lazy from trainer.evaluation import evaluate_batch, format_evaluation, predict_labels
lazy from trainer.preparation import prepare_run
lazy from trainer.train import train_model

_INTEGER_FIELDS = ("epochs", "steps", "batch", "seed", "train_size", "components")
_FLOAT_FIELDS = ("learning_rate", "weight_decay", "dropout", "distortion")
_CHOICE_FIELDS = ("activation", "features", "optimizer")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line, and return the exit status."""
    configure_training_process()
    return console.run_command(_create_parser(), arguments)


def run_fit(arguments: argparse.Namespace) -> None:
    try:
        _fit_and_save(arguments)
    except Exception as error:
        if arguments.json:
            print_json(Failed(format_error(error)))
        raise


def _fit_and_save(arguments: argparse.Namespace) -> None:
    report = print_json if arguments.json else TerminalReporter()
    snapshots = SnapshotWriter(arguments.snapshot, report) if arguments.snapshot else None
    supervisor = Supervisor(snapshots.save_pending) if snapshots else Supervisor()
    if arguments.supervised:
        lower_process_priority()
        supervisor.start_listener(sys.stdin.fileno())
    output_path = arguments.out or _find_unused_path()
    serialization.check_output_path(output_path)
    changes, options = _parse_recipe_changes(arguments), LoadOptions.from_arguments(arguments)

    def handle_event(event: Event, model: Model) -> None:
        nonlocal output_path
        if isinstance(event, Finished):  # The file must exist by the time that the event is reported.
            output_path = arguments.out or _find_unused_path()  # Another run may have taken the name meanwhile.
            serialization.save(model, output_path)
        report(event)
        if snapshots and isinstance(event, Progress):
            snapshots.record_model(model, event.step)

    with freeze_startup_objects(), ThreadPoolExecutor(1) as executor:
        executor.submit(import_module, "flax.nnx")  # The slow import overlaps with loading the data.
        card, dataset = prepare_run(arguments.preset, arguments.data, arguments.samples, options, changes)
    train_model(card, dataset, handle_event, supervisor.acquire_steps)
    if not arguments.json:
        print(f"Saved as {output_path}.")


def _parse_recipe_changes(arguments: argparse.Namespace) -> dict[str, object]:
    """Merge `--recipe` with the flags for single fields, which take precedence."""
    try:
        changes = msgspec.json.decode(arguments.recipe or "{}", type=dict[str, object])
    except msgspec.DecodeError as error:
        raise InputError(f"--recipe must be a JSON object of recipe fields ({error}).") from None
    if arguments.epochs is not None:
        changes.pop("steps", None)
    if arguments.hidden is not None:
        changes["hidden"] = parse_layer_sizes(arguments.hidden)
    flags = {field: getattr(arguments, field) for field in (*_INTEGER_FIELDS, *_FLOAT_FIELDS, *_CHOICE_FIELDS)}
    return changes | {field: value for field, value in flags.items() if value is not None}


def _find_unused_path() -> Path:
    """Return `model.safetensors`, or `model-N.safetensors` with the lowest N that does not exist."""
    stems = itertools.chain(["model"], (f"model-{number}" for number in itertools.count(2)))
    return next(path for stem in stems if not (path := Path(stem + serialization.SUFFIX)).exists())


def run_evaluate(arguments: argparse.Namespace) -> None:
    model = serialization.load(arguments.model)
    card, options = model.card, LoadOptions.from_arguments(arguments)
    data = arguments.data or _load_bundled_test_split(model)
    batch, notes = load_labeled_inputs(
        data, card.architecture.shape, card.preprocessing, card.architecture.labels, options
    )
    for note in notes:
        console.print_error(note)
    if arguments.data and arguments.data.absolute().name == card.own_data:
        score = "" if card.scores.test is None else f"; on held-out rows alone it had {card.scores.test:.2%}"
        console.print_error(f"The model was trained on {card.own_data}{score}.")
    print(format_evaluation(evaluate_batch(model, batch)))


def _load_bundled_test_split(model: Model) -> Data:
    if model.card.own_data and not model.architecture.is_digit_model:
        raise InputError(f"This model was trained on {model.card.own_data}, so name the data to evaluate it on.")
    return load_bundled_source(model.card.recipe.data).evaluation_split


def run_predict(arguments: argparse.Namespace) -> None:
    model = serialization.load(arguments.model)
    card, options = model.card, LoadOptions.from_arguments(arguments)
    inputs, notes = load_inputs(
        arguments.data, card.architecture.shape, card.preprocessing, card.architecture.labels, options
    )
    for note in notes:
        console.print_error(note)
    sys.stdout.writelines(f"{label}\n" for label in predict_labels(model, inputs))


def _create_parser() -> console.ArgumentParser:
    parser = console.ArgumentParser(prog="mnist-train", description="Fit, evaluate and use small Flax MLPs.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    fit = commands.add_parser("fit", help="fit and save a model; with no options, the shipped one")
    fit.set_defaults(command=run_fit)
    _add_fit_arguments(fit)

    evaluate = commands.add_parser("evaluate", help="print the accuracy and a confusion matrix")
    evaluate.set_defaults(command=run_evaluate)
    evaluate.add_argument("model", type=Path, metavar="MODEL")
    evaluate.add_argument("data", type=Path, metavar="DATA", nargs="?", help="default: the bundled test set")

    predict = commands.add_parser("predict", help="print one label per line")
    predict.set_defaults(command=run_predict)
    predict.add_argument("model", type=Path, metavar="MODEL")
    predict.add_argument("data", type=Path, metavar="DATA")

    for command in (fit, evaluate, predict):
        add_load_arguments(command)
    return parser


def _add_fit_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--preset", metavar="NAME", help=f"one of: {', '.join(PRESETS)}")
    parser.add_argument("--data", type=Path, metavar="PATH", help="a table, arrays, IDX files, drawings or images")
    parser.add_argument("--out", type=Path, metavar="FILE", help="default: model.safetensors, or the next free name")
    parser.add_argument("--json", action="store_true", help="print one event per line")
    parser.add_argument("--samples", type=Path, metavar="FILE", help="drawings to add to the training data")

    group = parser.add_argument_group("changes to the recipe")
    group.add_argument("--hidden", metavar="16,16", help="the sizes of the hidden layers")
    for fields, value_type, metavar in ((_INTEGER_FIELDS, int, "N"), (_FLOAT_FIELDS, float, "X")):
        for field in fields:
            group.add_argument(f"--{field.replace('_', '-')}", type=value_type, metavar=metavar)
    group.add_argument("--activation", type=str.lower, choices=get_args(Activation))
    group.add_argument("--features", type=str.lower, choices=get_args(Features))
    group.add_argument("--optimizer", "--optimiser", type=str.lower, choices=get_args(Optimizer))
    group.add_argument("--recipe", metavar="JSON", help='any other fields, such as {"smoothing": 0.1}')

    group = parser.add_argument_group("for a program that runs the trainer")
    group.add_argument("--snapshot", type=Path, metavar="FILE", help="save snapshots as FILE, with the step appended")
    group.add_argument(
        "--supervised", action="store_true", help="read pause, resume, step and speed N from stdin; exit when it closes"
    )
