"""The trainer's child process. No other module uses `QProcess`."""

from collections.abc import Sequence

from PySide6.QtCore import QObject, QProcess, Signal

from trainer.runtime import set_core_reserved


class TrainerProcess(QObject):
    lines_received = Signal(list)
    """Complete lines of stdout and stderr, as bytes."""
    exited = Signal(object)
    """The exit code, or None if the process crashed or was killed. Every line has been delivered before."""
    start_failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._is_core_reserved = False
        self._process = QProcess(self)
        self._process.setProcessChannelMode(QProcess.ProcessChannelMode.MergedChannels)
        self._process.readyReadStandardOutput.connect(self._read_lines)
        self._process.finished.connect(self._on_finished)
        self._process.errorOccurred.connect(self._on_error_occurred)

    @property
    def is_running(self) -> bool:
        return self._process.state() != QProcess.ProcessState.NotRunning

    @property
    def process_id(self) -> int:
        return self._process.processId()

    def start_process(self, command: Sequence[str]) -> None:
        program, *arguments = command
        self._is_core_reserved = False
        self._process.start(program, arguments)

    def send_command(self, command: str) -> None:
        """Write one line to the trainer's stdin, if it is running. See `trainer.supervision`."""
        if self.is_running:
            self._process.write(f"{command}\n".encode())

    def set_core_reserved(self, is_reserved: bool) -> None:
        """Choose whether the trainer leaves one core to the window."""
        if is_reserved != self._is_core_reserved and self.process_id:
            self._is_core_reserved = is_reserved
            set_core_reserved(self.process_id, is_reserved)

    def kill_process(self) -> None:
        """Kill the process. `QProcess.terminate` would not stop a console process on Windows."""
        self._process.kill()

    def wait_for_exit(self) -> None:
        if self.is_running:
            self._process.waitForFinished()

    def _read_lines(self) -> None:
        lines = []
        while self._process.canReadLine():
            lines.append(bytes(self._process.readLine().data()))
        if lines:
            self.lines_received.emit(lines)

    def _on_finished(self, exit_code: int, exit_status: QProcess.ExitStatus) -> None:
        self._read_lines()
        self.exited.emit(exit_code if exit_status == QProcess.ExitStatus.NormalExit else None)

    def _on_error_occurred(self, error: QProcess.ProcessError) -> None:
        if error == QProcess.ProcessError.FailedToStart:  # The only error that `finished` does not follow.
            self.start_failed.emit(self._process.errorString())
