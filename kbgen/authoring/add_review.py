"""Adding a review to a record."""

import datetime
from collections.abc import Callable
from pathlib import Path

from pydantic import ValidationError

from kbgen.authoring import yaml_edit
from kbgen.authoring.edits import Edit
from kbgen.authoring.record_edit import RecordEdit, edit_record
from kbgen.errors import KbgenError
from kbgen.records.models import Review, ReviewResult
from kbgen.records.version_names import version_key


def add_review(
    root: Path,
    name: Path,
    version: str,
    result: ReviewResult,
    date: datetime.date,
    note: str | None = None,
    model_labelled: bool = False,
    dry_run: bool = False,
    waiting: Callable[[], None] = lambda: None,
) -> Edit:
    """Review the record with this id or path, and return the edit, written unless `dry_run`.

    A release has one review, so this replaces an earlier one, unless that says the same.
    """
    try:
        review = Review(
            version=version, date=date, result=result, note=note, model_labelled=model_labelled
        )
    except ValidationError as error:
        first = error.errors()[0]
        reason = first["msg"].removeprefix("Value error, ")
        raise KbgenError(f"the review's `{first['loc'][0]}` is wrong: {reason}") from None
    entry = review.model_dump(exclude_defaults=True)

    def change(edit: RecordEdit) -> None:
        record = edit.record
        if record.meta.kind != "finding":
            message = f"{record.id} is a {record.meta.kind}"
            raise KbgenError(message, "only a finding applies to a release")
        for index, old in reversed(list(enumerate(record.meta.reviews))):
            if version_key(old.version) == version_key(review.version):
                if old.model_copy(update={"version": review.version, "date": date}) != review:
                    edit.change(yaml_edit.overwrite, record.lines.item("reviews", index), entry)
                return
        edit.change(yaml_edit.append, ("reviews",), entry)

    return edit_record(root, name, "reviews", change, dry_run, waiting)
