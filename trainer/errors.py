"""Errors that the user can correct, and their one-sentence messages."""


class InputError(ValueError):
    """A file, an option or a request is invalid. The message names it and the cause."""


class LabelColumnError(InputError):
    """A table's label column cannot be determined.

    Attributes:
        candidates: Values of `LoadOptions.label_column` that would settle it.
    """

    def __init__(self, message: str, candidates: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.candidates = candidates


EXPECTED_ERRORS = (InputError, OSError, MemoryError)
"""Errors that come from the user's input or machine. Any other is a bug."""


def format_error(error: BaseException) -> str:
    """Return the one-sentence message to display for `error`."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    if isinstance(error, MemoryError):
        return "There is not enough memory for this operation."
    if isinstance(error, EXPECTED_ERRORS):
        return str(error)
    first_line = str(error).partition("\n")[0]
    return f"An unexpected error occurred ({type(error).__name__}: {first_line})."
