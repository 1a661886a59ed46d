"""Why evidence is not at hand."""


class UnavailableError(Exception):
    """Something can't be read, which proves nothing about it: the result is `unchecked`.

    `reason` may be published, so local paths belong in `hint`.
    """

    def __init__(self, reason: str, hint: str | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.hint = hint

    @classmethod
    def quoting(cls, reason: str, said: str, hint: str | None = None) -> "UnavailableError":
        """With git's own words, which are for the author: they go in the hint."""
        return cls(reason, "; ".join(filter(None, [f"git said: {said}", hint])))


class NeedsFetch(Exception):
    """Blobs are wanted that the next batch will fetch. Only `batching.run_batched` catches this."""
