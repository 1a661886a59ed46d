"""`kbgen completion`."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "tcsh"))
    parser.epilog = 'example:\n  eval "$(kbgen completion bash)"'


def run(args: argparse.Namespace) -> int:
    import shtab

    from kbgen.cli.main import make_parser

    print(shtab.complete(make_parser(), args.shell))
    return 0
