"""Why evidence is not at hand."""


class UnavailableError(Exception):
    """Something can't be read, which proves nothing about it: the result is `unchecked`.

    `reason` may be published, so local paths belong in `hint`.
    """

    def __init__(self, reason: str, hint: str | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.hint = hint


class PendingError(Exception):
    """Blobs are wanted that the next batch will fetch. Only `batching.settle` catches this."""
