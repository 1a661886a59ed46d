"""Telling a command-line flag from a word that is only spelt like one.

Many libraries make `--dry-run` from `dry_run` or `"dry-run"`, so the dashes may be nowhere in
the source. The bare word then counts, but only where it is declared beside such a library.
"""

import re

_PARSERS = (
    r"yargs|commander|minimist|oclif|clipanion|citty|meow|mri|sade|cac|nopt|parseArgs|argv"
    r"|argparse|optparse|click|typer|fire|absl|cyclopts|tyro|defopt|docopt|BaseSettings"
    r"|cobra|pflag|kingpin|kong|urfave|clap|structopt|argh|gflags|getopt|picocli|thor"
)
_USES_A_PARSER = re.compile(
    rf"""^[ \t]*(?:import|from|use|using|require|\#include)\b.{{0,200}}?\b(?:{_PARSERS})\b
    |["'][\w@./:-]{{0,80}}\b(?:yargs|oclif|minimist|commander|cobra|pflag|kingpin|urfave)\b
    |\brequire\(["'](?:{_PARSERS})["']|^[ \t]*(?:import[ ])?"flag"
    |\bparse_?[aA]rgs\b|\bprocess\.argv\b|\badd_argument\(|\.options?\(
    |\b[fF]lags?(?:\(\))?\.[A-Za-z]+\(
    |\bDEFINE_[a-z]+\(|\#\[(?:arg|clap|structopt)\b|\bderive\([^)]{{0,80}}\b(?:Parser|Args)\b
    """.encode(),
    re.M | re.X,
)


def uses_a_parser(data: bytes) -> bool:
    """Whether a file reads the command line with a library that adds the dashes itself."""
    return bool(_USES_A_PARSER.search(data))


def declares(data: bytes, word: bytes) -> bool:
    """Whether a folded word stands as an option does: alone in quotes, as a key or a parameter."""
    spelt = rb"[-_]?".join(re.escape(bytes([letter])) for letter in word)
    forms = (
        rb"""["'`]-?%b["'`,]""",
        rb"""(?:^|[{(,])[ \t]*(?:pub )?%b\??[ \t]*[:=](?!=)""",
        rb"""^[ \t]*(?:async )?def \w+\((?:[^()]{0,500}[ ,\n])?%b\s*[,)]""",
        rb"""\bDEFINE_[a-z]+\(%b,""",
        rb"""^[ \t]*%b[ \t]+[\w.*\[\]]+[ \t]+`""",
    )
    return bool(re.search(b"|".join(form % spelt for form in forms), data, re.I | re.M))
