"""Each instantiation must have the facts that it has when nothing else is walked: sharing and memos change no answer.

python tests/differential/isolation.py CHECKOUT [--npu-arch 3510] [-D NAME[=VALUE]]...
"""

import argparse
import sys
from collections import defaultdict
from pathlib import Path

from msgspec import structs

from investigator.checkout.tree import SOURCE_SUFFIXES
from investigator.findings import Build
from investigator.survey.sources import Sources
from investigator.survey.units import investigate_unit
from investigator.survey.workers import evaluating


def statements(results):
    """All that is said of each instantiation."""
    found = defaultdict(set)
    for key, draft in (pair for result in results for pair in result.drafts.items()):
        for index, row in enumerate(draft.instantiations):
            items = [
                item for table in (draft.facts, draft.choices) for item, mask in table.items() if mask >> index & 1
            ]
            found[draft.entry.site, structs.replace(row, launch_sites=())].update([key, *items])
    return found


def compare(root, build):
    """The number of instantiations, and a line for each statement that depends on what else was walked."""
    sources, count, differences = Sources(root, build), 0, []
    with evaluating():
        for path in (path for path in sources.tree.code if path.lower().endswith(SOURCE_SUFFIXES)):
            whole = investigate_unit(sources, path)
            together = statements([whole])
            shares = len(together) + len(whole.skipped)
            alone = statements(investigate_unit(sources, path, (index, shares)) for index in range(shares))
            count += len(together)
            for key in together.keys() | alone.keys():
                for where, items in (("together", together[key] - alone[key]), ("alone", alone[key] - together[key])):
                    differences += [f"{path} <{', '.join(key[1].template_arguments)}> only {where}: {i}" for i in items]
    return count, sorted(differences)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--npu-arch", type=int, default=3510)
    parser.add_argument("-D", dest="defines", action="append", default=[])
    arguments = parser.parse_args()
    total, lines = compare(arguments.checkout, Build(arguments.npu_arch, (), tuple(arguments.defines)))
    print(*lines, f"{total} instantiations, {len(lines)} differences", sep="\n")
    sys.exit(bool(lines))
