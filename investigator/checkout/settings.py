"""The settings of a run, which its export records and a rerun reuses."""

from typing import Literal

from msgspec import Struct

from investigator.findings import Build

Language = Literal["en", "zh"]


class Settings(Struct, frozen=True, kw_only=True):
    """Recorded whole as the export's `metadata.settings`, so that it survives without the ledger."""

    target_chip: str | None = None
    npu_arch: str = "dav-3510"
    npu_arch_assumed: bool = True  # neither a chip nor an architecture was given
    cann_version: str | None = None
    include_dirs: tuple[str, ...] = ()  # relative to the checkout
    defines: tuple[str, ...] = ()  # NAME or NAME=VALUE
    lang: Language = "en"
    brief_path: str | None = None  # from the project root; None with no brief, or one outside the project

    @property
    def build(self) -> Build:
        return Build(int(self.npu_arch.removeprefix("dav-")), self.include_dirs, self.defines)
