"""Parse one file's live text into IR."""

from functools import cached_property

import tree_sitter
import tree_sitter_cpp

from investigator.findings import Site, Unread
from investigator.syntax import ir
from investigator.syntax.angles import respelled
from investigator.syntax.declarations import Lowering
from investigator.syntax.dialect import normalize
from investigator.syntax.macros import WORD
from investigator.syntax.recovery import isolate_errors

_PARSER = tree_sitter.Parser(tree_sitter.Language(tree_sitter_cpp.language()))


def _parse(text: str) -> tree_sitter.Node:
    source, mended = None, text.encode()
    while mended != source:  # mending one list can upset its neighbour
        source, root = mended, _PARSER.parse(mended).root_node
        mended = respelled(source, root)
    return root


class ParsedFile:
    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text = normalize(text)
        self._mentions: dict[str, bool] = {}
        self.unparsed: list[Unread] = []
        self.is_damaged = False  # anything at all may be missing from it
        root = _parse(text)
        texts = []
        if root.has_error:
            repaired, regions = isolate_errors(text, lambda piece: not _parse(piece).has_error)
            root = _parse(repaired)
            for region in regions:
                texts.append(text[region.start : region.end])
                reason = "unbalanced braces: the file may be truncated" if region.is_unbalanced else "does not parse"
                self.unparsed.append(
                    Unread("unparsed_region", path, reason, Site(path, text.count("\n", 0, region.start) + 1))
                )
            self.is_damaged = any(region.is_unbalanced for region in regions)
            if root.has_error:
                self.is_damaged = True
                self.unparsed.append(Unread("unparsed_region", path, "does not parse", Site(path, 1)))
                root = _parse("")
        self.declarations = Lowering(path, texts).declarations(root)

    def mentions(self, text: str) -> bool:
        if text not in self._mentions:
            self._mentions[text] = text in self.text
        return self._mentions[text]

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(WORD.findall(self.text))


def parse_expression(text: str, path: str = "") -> ir.Node | None:
    """An expression given as text, or None if it is not one."""
    root = _parse(f"int x = ({normalize(text)});")
    declarations = [] if root.has_error else Lowering(path, []).declarations(root)
    return declarations[0].init if len(declarations) == 1 and isinstance(declarations[0], ir.Variable) else None


def parse_type(text: str, path: str = "") -> ir.Node | None:
    """A type given as text, or None if it is not one."""
    root = _parse(f"using T = {normalize(text)};")
    declarations = [] if root.has_error else Lowering(path, []).declarations(root)
    return declarations[0].type if len(declarations) == 1 and isinstance(declarations[0], ir.Alias) else None
