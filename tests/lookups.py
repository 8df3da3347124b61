"""Ledgers to question, and the real commands to question them with."""

import json
from contextlib import closing

import small_surveys
from projects import demo_project, run
from typer.testing import CliRunner

from investigator.checkout.project import LEDGER_NAME
from investigator.cli.app import app

ENTRY = "examples/acl/matmul/matmul.cpp"
MMAD = "include/blaze/gemm/block/block_mmad_tiled.h"


def investigated_demo(root):
    run(demo_project(root), "--allow-unverified")
    return root


def built_by_hand(root, *candidates, **options):
    """A project whose ledger holds exactly these findings."""
    with closing(small_surveys.investigate(root, *candidates, **options).ledger) as ledger:
        (root / LEDGER_NAME).write_bytes(ledger.serialize())
    return root


def ask(root, command, *arguments, status=0, **options):
    words = [command, "--project-root", str(root), *map(str, arguments)]
    result = CliRunner().invoke(app, words, catch_exceptions=False, **options)
    assert result.exit_code == status, result.output
    return result


def answer(root, *arguments, status=0):
    return json.loads(ask(root, *arguments, "--format", "json", status=status).stdout)


def cells(rows, *columns):
    return [tuple(row[column] for column in columns) if len(columns) > 1 else row[columns[0]] for row in rows]


def below(node, kind):
    """Every node of that kind under this one, at any depth."""
    children = node.get("children", [])
    return [found for child in children for found in [child] * (child["kind"] == kind) + below(child, kind)]


def names(node, kind):
    return [found["name"] for found in below(node, kind)]


def own_wrapper(root, *replacements):
    """A copy of the demo's matmul entry as the user's own, with some text replaced."""
    folder = root / "operators" / "mine" / "op_kernel"
    folder.mkdir(parents=True, exist_ok=True)
    examples = root / "ops-tensor" / "examples" / "acl"
    (folder / "matmul_tiling.h").write_bytes((examples / "common" / "matmul_tiling.h").read_bytes())
    text = (root / "ops-tensor" / ENTRY).read_text().replace("../common/", "")
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    (folder / "mine.cpp").write_text(text)
    return folder


CROSSED = ("{tiling.baseM, tiling.baseN, tiling.baseK}", "{tiling.baseN, tiling.baseM, tiling.baseK}")
