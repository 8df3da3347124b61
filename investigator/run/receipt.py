"""Tell when a rerun would write the very files that are there already."""

from investigator.checkout.cache import CacheEntry
from investigator.checkout.tree import SourceTree, file_digest
from investigator.inquiry.request import Request


class Receipt:
    """What a run read and wrote. A supplement or an answers file depends on more, so such a run has none."""

    def __init__(self, tree: SourceTree, request: Request, brief_file: str | None) -> None:
        project = request.project
        self._tree, self._outputs = tree, (project.ledger, project.export, project.report)
        key = (project, request.settings, request.gate, request.brief, brief_file)
        self._listing = (tree.files, tree.folders, tree.links, tree.skipped, tree.absent_submodules)
        is_repeatable = request.supplement is None and not project.answers.exists()
        self._entry = CacheEntry(tree, "receipt", key) if is_repeatable else None

    def is_current(self) -> bool:
        listing, read, written = (self._entry and self._entry.load()) or (None, {}, None)
        return listing == self._listing and self._tree.still_has(read) and written == self._written()

    def save(self) -> None:
        if self._entry is not None:
            self._entry.save((self._listing, self._tree.digests(), self._written()))

    def _written(self) -> list[str | None]:
        return [file_digest(path.read_bytes()) if path.is_file() else None for path in self._outputs]
