"""Damage a tree at random, and check that the survey ends and completes no assembly that it should not.

    python tests/robustness/damage.py [TREE] [--damages 1000] [--seed 1] [--keep DIR]

TREE is an ops-tensor checkout, by default the made-up one; it is only read. Each damage hits one file of
one source's include closure, in a copy of that closure. No damage writes a new specialization, so an
assembly that is still complete must have the members that it had before.
"""

import argparse
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).parents[1])

from robustness.harness import MADE_UP, CrashError, capped_survey, write_files

GARBAGE = (b"@", b"`", b"\xff", b"{", b"}", b"(", b")", b"<", b">", b";", b'"', b"'", b"#", b" ", b"::", b"x")


def damaged(text, chance):
    """The kind of damage, and what is left of the file. No surviving line moves, but for merge markers."""
    kind = chance.choice(("deleted", "truncated", "garbage", "garbage", "merge markers"))
    at = chance.randrange(len(text) + 1)
    if kind == "garbage":
        garbage = b"@" + b"".join(chance.choices(GARBAGE, k=chance.randrange(8)))
        return f"garbage at byte {at}", text[:at] + garbage + text[at:]
    if kind == "merge markers":
        at = text.rfind(b"\n", 0, at) + 1
        end = text.find(b"\n", at) + 1 or at
        return kind, b"%s<<<<<<< HEAD\n%s=======\n>>>>>>> theirs\n%s" % (text[:at], text[at:end], text[end:])
    return (f"truncated at byte {at}", text[:at]) if kind == "truncated" else (kind, None)


def closures(tree):
    """For each source that gives a complete assembly: its closure, the files walked, and its instantiations."""
    found = capped_survey(tree, seconds=600)
    includes = {file.path: file.includes for file in found.files}
    entered, sizes = {}, Counter()
    for candidate in found.candidates:
        if not candidate.gaps:
            root = (candidate.instantiations[0].launch_sites or (candidate.entry.site,))[-1].path
            entered.setdefault(root, set()).update(candidate.frontier)
            sizes[root] += len(candidate.instantiations)
    for root, frontier in sorted(entered.items()):
        paths = [root]
        for path in paths:
            paths += [included for included in includes.get(path, ()) if included not in paths]
        yield paths, sorted(frontier.intersection(paths) | {root}), sizes[root]


def assemblies(files):
    """Each complete instantiation: its entry, its arguments and its members."""
    with tempfile.TemporaryDirectory() as folder:
        found = capped_survey(write_files(Path(folder), files), seconds=60)
    return {
        (c.entry.site, row.template_arguments, frozenset((m.role, m.site) for m in c.members if m.status == "resolved"))
        for c in found.candidates
        for row in c.instantiations
        if not c.gaps
    }


def differences(before, after):
    for entry, arguments, members in after:
        known = [m for e, a, m in before if (e, a) == (entry, arguments)] or [m for e, _, m in before if e == entry]
        if members not in known:
            nearest = max(known, key=lambda other: len(other & members), default=frozenset())
            yield f"{entry} is complete with {sorted(members - nearest)} for {sorted(nearest - members)}"


def run(tree, count, seed, keep=None):
    """Returns a tally, and a line for each failure."""
    slices, intact = list(closures(tree)), {}
    tally, failures = Counter(), []
    for number in range(count):
        chance = random.Random(f"{seed}/{number}")
        ((paths, entered, _),) = chance.choices(slices, [1 / size for _, _, size in slices])  # the cheap ones most
        files = {path: (tree / path).read_bytes() for path in (*paths, ".gitmodules") if (tree / path).is_file()}
        if paths[0] not in intact:
            intact[paths[0]] = assemblies(files)
        target = chance.choice(chance.choice((paths, entered)))
        kind, left = damaged(files.pop(target), chance)
        files |= {} if left is None else {target: left}
        try:
            after = assemblies(files)
            problem = next(differences(intact[paths[0]], after), None)
            tally["wrongly complete" if problem else "still complete" if after else "no longer complete"] += 1
        except CrashError as error:
            problem = str(error)
            tally["traceback or hang"] += 1
        if problem:
            failures.append(f"{number}: {target}, {kind}: {problem}")
            if keep:
                write_files(keep / str(number), files)
        if number % 100 == 99:
            print(dict(tally), file=sys.stderr, flush=True)
    return tally, failures


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tree", nargs="?", type=Path, default=MADE_UP)
    parser.add_argument("--damages", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a folder for the damaged copies that fail")
    options = parser.parse_args()
    tally, failures = run(options.tree, options.damages, options.seed, options.keep)
    print(*failures, ", ".join(f"{name}: {count}" for name, count in tally.items()), sep="\n")
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(main())
