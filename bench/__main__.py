"""`python -m bench`: kbgen's time and memory beside baselines measured in the same run."""

import argparse
import compileall
import importlib
import tempfile
from pathlib import Path

import kbgen
from bench.corpus import make_corpus
from bench.measure import print_table

PARTS = ("checks", "mixed_checks", "changes", "common_line", "placing", "site", "audit", "truth")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--only", choices=PARTS)
parser.add_argument("--sizes", nargs="+", type=int, default=[1000, 10_000], metavar="FINDINGS")
args = parser.parse_args()

# As after `pip install`; else an environment that writes no bytecode compiles kbgen on every run.
compileall.compile_dir(Path(kbgen.__file__).parent, quiet=1)

with tempfile.TemporaryDirectory(prefix="kbgen-bench-") as folder:
    scratch = Path(folder)
    corpora = {size: make_corpus(scratch / str(size), size) for size in args.sizes}
    parts = [importlib.import_module(f"bench.{p}") for p in PARTS if args.only in (None, p)]
    print_table(row for part in parts for row in part.rows(corpora, scratch))
