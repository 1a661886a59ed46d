"""The arguments of the commands that fetch the web pages named in records."""

import argparse

from kbgen.errors import KbgenError
from kbgen.evidence.pages.addresses import PrivateAccess


def add_arguments(parser: argparse.ArgumentParser, what_pages_does: str) -> None:
    group = parser.add_argument_group("web pages")
    group.add_argument("--pages", action="store_true", help=what_pages_does)
    group.add_argument(
        "--allow-host",
        metavar="HOST[:PORT]",
        action="append",
        default=[],
        help="fetch from this host though its address is private or loopback (repeatable)",
    )
    group.add_argument(
        "--allow-private",
        action="store_true",
        help="fetch from any private or loopback address; only for records that you trust",
    )


def are_wanted(args: argparse.Namespace) -> bool:
    if args.pages and args.offline:
        raise KbgenError("--pages fetches web pages, so it can't be --offline")
    if not args.pages and (args.allow_host or args.allow_private):
        raise KbgenError("--allow-host and --allow-private apply only with --pages")
    return bool(args.pages)


def private_access(args: argparse.Namespace) -> PrivateAccess:
    hosts = set()
    for given in args.allow_host:
        # A whole address may be pasted in the place of its host.
        hosts.add(given.strip().lower().split("://", 1)[-1].partition("/")[0])
    return PrivateAccess(everywhere=args.allow_private, hosts=frozenset(hosts))
