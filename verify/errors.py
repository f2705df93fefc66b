"""The errors that the product raises on purpose. Each message says what is wrong, where, and what to do."""


class VerifyError(Exception):
    """An error whose message is complete without a traceback."""


class InputError(VerifyError, ValueError):
    """A model, policy, file, expression or option that cannot be used as it stands."""


class RowError(InputError):
    """A fault in one row of a model, with its place, so that a file reader can name the line.

    `row` counts from 0 in the order given. `column` is 0 to 4, or None when the row as a whole is at fault.
    """

    def __init__(self, message: str, row: int = 0, column: int | None = None) -> None:
        super().__init__(message)
        self.row, self.column = row, column


class Undecided(VerifyError):
    """The question is well posed, but no exact method here settles it."""
