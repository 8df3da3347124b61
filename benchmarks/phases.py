"""Seconds and peak memory for each phase of one cold investigation.

python benchmarks/phases.py PROJECT_ROOT [--npu-arch ARCH] [-D NAME[=VALUE]]...
"""

import argparse
import os
import resource
import tempfile

from measure import print_table

import investigator


def peak_mebibytes() -> str:
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("project_root")
    parser.add_argument("--npu-arch")
    parser.add_argument("-D", dest="defines", action="append", default=[])
    arguments = parser.parse_args()
    at_start: dict[str, str] = {}
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = scratch
        result = investigator.investigate(
            arguments.project_root,
            out_dir=f"{scratch}/out",
            npu_arch=arguments.npu_arch,
            defines=arguments.defines,
            progress=lambda phase, *_: at_start.setdefault(phase, peak_mebibytes()),
        )
    at_end = [*list(at_start.values())[1:], peak_mebibytes()]
    seconds = {phase: f"{value:.2f}" for phase, value in result.seconds.items()}
    print_table({"seconds": seconds, "main process's peak so far, MiB": dict(zip(seconds, at_end, strict=True))})


if __name__ == "__main__":
    main()
