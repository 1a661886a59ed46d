"""A check's message, as a reader of the site should meet it.

Messages are written for the terminal, where the cache and the checkout are the author's own.
"""

import re

_REWORDED = {
    "it is not in the cache, and kbgen was run offline": "the site was built without reading it",
    "kbgen was run offline": "the site was built offline",
    "the checkout lacks it, and may be behind": "this site's copy of the repository lacks it",
    "the checkout": "this site's copy of the repository",
    "the upstream could not be fetched": "the repository could not be reached",
    "is not a declared source, so it was not fetched": "is not a repository that this site checks",
    "could not be placed: its receipt is unchecked": "is unchecked, so its releases are unknown",
    "could not be placed": "could not be traced to a release",
    "the receipt is unchecked at its pin": "the receipt is unchecked",
    "at its pin": "at the cited commit",
    "(ancestor": "(it is in the release's history",
    "; ancestor": "; it is in the release's history",
    "(held by ": "(in ",
}
# What stands in quotation marks or backticks is the author's or upstream's, and stays as it is.
_PHRASE = re.compile("|".join(['".*"', "`.*`", *map(re.escape, _REWORDED)]), re.DOTALL)


def for_readers(message: str) -> str:
    return _PHRASE.sub(lambda found: _REWORDED.get(found[0], found[0]), message)
