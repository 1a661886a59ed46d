"""The one exception that reaches a caller."""


class KbgenError(Exception):
    """The command could not run. Problems in records are diagnostics, never exceptions."""

    def __init__(self, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
