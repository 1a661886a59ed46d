"""`kbgen audit`."""

import argparse
import sys
from pathlib import Path

from kbgen.cli import arguments, printing
from kbgen.records.models import SEVERITIES

_EPILOG = """\
exit codes:
  0  no known defect applies
  1  a defect applies, or probably does
  2  the audit couldn't run
  3  a defect may apply, or something that the site may cover was skipped or not read

example:
  kbgen audit --from https://findings.example.org/ --upgrade widget=2.2.2
  pip freeze | kbgen audit - --from https://findings.example.org/"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        metavar="PATH",
        nargs="*",
        type=Path,
        help="folders, with all that is under them, or dependency files; - is standard input "
        "(default: .)",
    )
    parser.add_argument(
        "--from",
        dest="sites",
        metavar="SITE",
        action="append",
        default=[],
        help="a published site's address or folder (repeatable; default: `sites` in "
        "kbgen-audit.toml, or else this base's build/)",
    )
    parser.add_argument(
        "--env",
        metavar="PATH",
        action="append",
        type=Path,
        default=[],
        help="audit what is installed in a Python virtual environment, without running it "
        "(repeatable)",
    )
    parser.add_argument(
        "--accept",
        metavar="ID",
        action="append",
        default=[],
        help="list this finding, by its id or an alias, but don't fail for it (repeatable)",
    )
    parser.add_argument(
        "--config",
        metavar="FILE",
        type=Path,
        help="the file of sites and accepted findings (default: the nearest kbgen-audit.toml)",
    )
    parser.add_argument(
        "--package",
        metavar="PURL",
        action="append",
        default=[],
        help="a package to audit, such as pkg:pypi/urllib3@2.2.1 (repeatable)",
    )
    parser.add_argument(
        "--upgrade",
        metavar="SOURCE=VERSION",
        action="append",
        type=_upgrade,
        default=[],
        help="also show what moving a package to this version would change (repeatable)",
    )
    parser.add_argument(
        "--fail-on",
        metavar="SEVERITY",
        type=str.lower,
        choices=SEVERITIES,
        help=f"pass despite defects that are rated lower than this: {', '.join(SEVERITIES)}",
    )
    parser.add_argument(
        "-v", "--verbose", action="store_true", help="list capabilities too, and cut no list short"
    )
    arguments.add_format(parser, ("text", "json", "github", "sarif"))
    parser.epilog = _EPILOG


def _upgrade(text: str) -> tuple[str, str]:
    source, _, version = text.partition("=")
    if not source.strip() or not version.strip("= "):
        raise argparse.ArgumentTypeError(f"`{text}` is not SOURCE=VERSION")
    return source.strip(), version.strip("= ")


def run(args: argparse.Namespace) -> int:
    from kbgen.pipeline.audit import audit, built_site

    sites = args.sites or ([built_site(arguments.root_of(args))] if args.directory else [])
    report = audit(
        args.paths,
        sites,
        args.package,
        args.upgrade,
        environments=args.env,
        accept=args.accept,
        settings_file=args.config,
    )
    if args.format == "json":
        from kbgen.report import audit_json

        sys.stdout.write(audit_json.render(report))
    elif args.format == "text":
        from kbgen.report import audit_text

        color = printing.wants_color()
        sys.stdout.write(audit_text.render(report, args.fail_on, color, args.verbose))
    else:
        from kbgen.report import audit_ci

        if args.format == "github":
            printing.print_for_github(*audit_ci.render_github(report, args.fail_on))
        else:
            sys.stdout.write(audit_ci.render_sarif(report, args.fail_on))
    args.keep(report)
    return report.exit_code(args.fail_on)
