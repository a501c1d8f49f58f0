"""Times single calls, without imports or the first call: `python benchmarks/latency.py WORKLOAD FILE...`.

Each line of a `.jsonl` file is one input, and so is any other file. This also runs in the OCR model's environment,
on Python 3.14, so each workload imports what it needs.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

type Input = Path | list
type Workload = Callable[[Input], object]


def load_recognizer() -> Workload:
    import mnist_gui

    return mnist_gui.Recognizer().recognize


def load_ocr_model() -> Workload:
    del sys.argv[1:]  # Importing the module runs its command line.
    sys.path.append(str(Path(__file__).parent))
    import peer_ocr

    def recognize_input(source: Input) -> str:
        if isinstance(source, Path):
            return peer_ocr.read_page(peer_ocr.load_image(source))
        return peer_ocr.read_line(peer_ocr.render_strokes(source))

    return recognize_input


def load_table_loader() -> Workload:
    from trainer.data.loaders.sources import load_source

    return load_source


def load_pandas_reader() -> Workload:
    import pandas

    return pandas.read_csv


WORKLOADS = {
    "recognizer": load_recognizer,
    "ocr": load_ocr_model,
    "table-loader": load_table_loader,
    "pandas": load_pandas_reader,
}


def load_inputs(path: Path) -> list[Input]:
    if path.suffix != ".jsonl":
        return [path]
    return [json.loads(line)["strokes"] for line in path.read_text("utf-8").splitlines()]


def main() -> None:
    _, workload_name, *file_names = sys.argv
    inputs = [item for name in file_names for item in load_inputs(Path(name))]
    workload = WORKLOADS[workload_name]()
    workload(inputs[0])
    durations_ms = []
    for item in inputs:
        start_time = time.perf_counter()
        workload(item)
        durations_ms.append(1000 * (time.perf_counter() - start_time))
    print(json.dumps({"median_ms": statistics.median(durations_ms), "mean_ms": statistics.mean(durations_ms)}))


if __name__ == "__main__":
    main()
