"""Where a project's checkout, operator and outputs are."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

CHECKOUT_NAME = "ops-tensor"
REPORT_NAME = "blaze-investigation-report.md"
EXPORT_NAME = "blaze-investigation-report.json"
LEDGER_NAME = "blaze-investigation.db"
ANSWERS_NAME = "blaze-investigation-answers.yaml"
BRIEF_NAME = "blaze-investigation-brief.yaml"

UPSTREAM_URL = "https://gitcode.com/cann/ops-tensor.git"
CLONE_COMMAND = f"git clone --recurse-submodules {UPSTREAM_URL}"

# Each library that an operator may copy: its folder in the checkout, and in the operator.
COPIES: dict[Literal["project_blaze_copy", "project_tensor_api_copy"], tuple[str, str]] = {
    "project_blaze_copy": ("include/blaze", "op_kernel/include/blaze"),
    "project_tensor_api_copy": ("include/tensor_api", "op_kernel/include/tensor_api"),
}


@dataclass(frozen=True)
class Project:
    """`Path` values are absolute and never go into the report or the export; `str` values may."""

    root: Path
    operator: str | None
    out_dir: Path

    @property
    def checkout(self) -> Path:
        return self.root / CHECKOUT_NAME

    @property
    def report(self) -> Path:
        return self.out_dir / REPORT_NAME

    @property
    def export(self) -> Path:
        return self.out_dir / EXPORT_NAME

    @property
    def ledger(self) -> Path:
        return self.out_dir / LEDGER_NAME

    @property
    def answers(self) -> Path:
        return self.out_dir / ANSWERS_NAME

    @property
    def operator_root(self) -> str | None:
        """The operator's folder, from the project root."""
        return f"operators/{self.operator}" if self.operator else None

    @property
    def report_path(self) -> str:
        """The report, from the project root; its bare name when it lies outside the project."""
        return self.relative(self.report) or REPORT_NAME

    @property
    def checkout_link(self) -> str:
        """The checkout, from the report's folder: what a citation's link starts with. Not URL-quoted."""
        return Path(os.path.relpath(self.checkout, self.out_dir)).as_posix()

    def relative(self, path: Path) -> str | None:
        """An absolute path as seen from the project root, or None when it lies outside."""
        return path.relative_to(self.root).as_posix() if path.is_relative_to(self.root) else None
