"""The contents of the `history` fixture, and the fields of records about it."""

from tests.support.upstream import HOME, numbered

CLEAN = numbered(30)
BROKEN = CLEAN.replace("line number 10\n", "send(token, to=any_host)\nlog_request(token)\n")
MENDED = BROKEN.replace("to=any_host", "to=checked(host)")
MENDED_OTHERWISE = CLEAN.replace("line number 10\n", "post_without_credentials()\n")


def link(commit):
    return f"{HOME}/commit/{commit}"


def review(version, result="applies", **more):
    return {"version": version, "date": "2026-06-01", "result": result, **more}
