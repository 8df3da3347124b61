"""The command line that the long comparisons share."""

import argparse
import os
import tempfile
from pathlib import Path


def run(compare, description, unit, count):
    """Print the faults and the tally of `compare(count, seed, keep)`, and return both."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(f"--{unit}", type=int, default=count, dest="count")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a folder for the inputs that fail")
    options = parser.parse_args()
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as cache:
        os.environ.update(INVESTIGATOR_RAISE="1", XDG_CACHE_HOME=cache)
        tally, faults = compare(options.count, options.seed, options.keep)
    print(*faults, ", ".join(f"{name}: {count}" for name, count in tally.items()), sep="\n")
    return tally, faults
