import os
from contextlib import closing
from functools import partial

from mnist_gui.services.recognition import ModelFile, RecognitionService
from mnist_gui.services.workers import WorkerPool, warm_up_recognition
from trainer.assets import SHIPPED_MODEL_PATH


def test_a_service_is_sent_to_a_worker_by_reference(workers, data_directory):
    used_service = RecognitionService(data_directory)
    used_service.get_recognizer(ModelFile(SHIPPED_MODEL_PATH))  # Its caches cannot be pickled.
    worker = workers.recognition
    identities = {
        worker.submit(partial(id, item)).result() for item in (used_service, RecognitionService(data_directory))
    }
    assert len(identities) == 1
    assert worker.submit(os.getpid).result() != os.getpid()


def test_a_truncated_compilation_cache_is_repaired_silently(tmp_path, data_directory, capfd):
    cache_directory = tmp_path / "cache"

    def launch_and_get_sizes():
        with closing(WorkerPool(cache_directory)) as pool:
            pool.recognition.submit(partial(warm_up_recognition, data_directory)).result()
        return {path: path.stat().st_size for path in cache_directory.glob("*-cache")}

    sizes = launch_and_get_sizes()
    assert sizes
    for path in sizes:
        path.write_bytes(path.read_bytes()[:50])
    repaired_sizes = launch_and_get_sizes()
    assert repaired_sizes.keys() == sizes.keys()
    assert min(repaired_sizes.values()) > 50
    assert capfd.readouterr().err == ""
