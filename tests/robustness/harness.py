"""What the robustness checks share: a sample tree, capped runs, and a survey's answers in comparable form."""

import multiprocessing
import os
import resource
import tempfile
import traceback
from pathlib import Path

from investigator.findings import Build
from investigator.survey import survey

MADE_UP = Path(__file__).parents[2] / "fixtures" / "made-up" / "ops-tensor"
MEMORY_CAP = 2 << 30


class CrashError(Exception):
    """A capped run raised, died, or ran past its caps."""


def files_of(root):
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in sorted(root.rglob("*")) if path.is_file()}


def write_files(root, files):
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def capped_survey(root, build=None, seconds=20):
    """Survey in a child process, under caps on its memory and processor time, with no cache and faults raised."""

    def work():
        os.environ.update(INVESTIGATOR_RAISE="1", XDG_CACHE_HOME=cache.name)
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        try:
            sender.send(survey(root, build or Build()))
        except Exception:
            sender.send(traceback.format_exc(limit=-6))

    cache = tempfile.TemporaryDirectory()
    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    sender.close()
    try:
        result = receiver.recv() if receiver.poll(seconds * 10) else "it hangs"
    except EOFError:
        child.join()
        result = f"killed by signal {-child.exitcode} (9 is the cap on processor time)"
    child.kill()
    child.join()
    receiver.close()
    cache.cleanup()
    if isinstance(result, str):
        raise CrashError(result)
    return result


def answers(found, site=lambda site: site, name=lambda text: text):
    """The members, sources and readers of each candidate, with sites and names translated."""
    rows = set()
    for c in found.candidates:
        arguments = sorted(tuple(map(name, row.template_arguments)) for row in c.instantiations)
        facts = [
            "partial" if c.gaps else "complete",
            *((m.role, m.status, site(m.site) if m.status == "resolved" else None) for m in c.members),
            *((name(m.source), name(m.path)) for m in c.mappings),
            *((name(r.path), site(r.site), r.direct) for r in c.reads),
        ]
        rows |= {(site(c.entry.site), fact, *arguments) for fact in facts}
    return rows
