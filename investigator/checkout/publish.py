"""Replace files in one folder so that a kill, a full disk or a second run tears none and loses none.

Every new file is first written whole under a hidden name. Only then are old files that matter copied
aside and the new ones renamed into place. A process that has an old file open keeps reading it. Links
are replaced, never written through.
"""

import fcntl
import filecmp
import os
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from investigator.errors import InvestigatorError

Version = tuple[int, int, int] | None

# SQLite would apply one of these, left by a writer of the old database, to the new one.
_SIDECARS = ("-journal", "-wal", "-shm")


@contextmanager
def holding(folder: Path) -> Iterator[None]:
    """Create the folder and wait until no other run holds it. A failure removes the folders that it created.

    The lock is on the folder itself, so it needs no file and ends with the process.
    """
    created = [place for place in (folder, *folder.parents) if not os.path.lexists(place)]
    try:
        with writing_to(folder):
            descriptor = _lock(folder)
        try:
            yield
        finally:
            os.close(descriptor)
    except BaseException:
        for place in created:
            with suppress(OSError):
                place.rmdir()
        raise


def _lock(folder: Path) -> int:
    while True:
        folder.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        if folder.exists() and os.path.samestat(os.fstat(descriptor), folder.stat()):
            return descriptor
        os.close(descriptor)  # the run that held it failed and removed it


@contextmanager
def writing_to(place: Path) -> Iterator[None]:
    """Turn a refusal by the file system into a message."""
    try:
        yield
    except OSError as error:
        raise InvestigatorError(
            "unwritable",
            f"Cannot write {place}: {error.strerror or error}.\n"
            "Free some space or allow writing there, or choose another place.",
        ) from error


def versions(paths: Iterable[Path]) -> dict[Path, Version]:
    """Taken before the old files are judged, so that an edit saved after that is still noticed."""
    found: dict[Path, Version] = {}
    for path in paths:
        if not os.path.exists(path):
            found[path] = None
        elif not path.is_file():
            raise InvestigatorError("unwritable", f"{path} is not a file. Move it away, or pass another --out-dir.")
        else:
            status = path.stat()
            found[path] = (status.st_ino, status.st_size, status.st_mtime_ns)
    return found


def replace_files(
    files: Mapping[Path, bytes], keep: Collection[Path], judged: Mapping[Path, Version]
) -> dict[Path, Path]:
    """Put the files in place, in order, inside `holding`. Returns where each old file that matters was kept.

    An old file matters when it is in `keep`, or has changed since `judged`.
    """
    with writing_to(next(iter(files)).parent):
        try:
            for path, data in files.items():
                _write_new(_staged(path), data)
                if path.is_file():
                    shutil.copymode(path, _staged(path))
            now = versions(files)
            kept = _keep([p for p in files if now[p] and (p in keep or now[p] != judged[p] or _sidecars(p))])
            for path in files:
                for suffix in _sidecars(path) if path in kept else ():
                    os.replace(f"{path}{suffix}", f"{kept[path]}{suffix}")
                for suffix in _sidecars(path):
                    os.unlink(f"{path}{suffix}")
                os.replace(_staged(path), path)
        finally:
            for path in files:
                _staged(path).unlink(missing_ok=True)
                _staged(path, "old").unlink(missing_ok=True)
    return kept


def create_file(path: Path, data: bytes) -> None:
    """Write a file for the user to edit. Whatever is there already stays."""
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            _write_exclusively(path, data)
        except FileExistsError:
            raise InvestigatorError(
                "file-exists", f"{path} exists, and is never overwritten. Edit it, or name another file."
            ) from None


def _staged(path: Path, kind: str = "new") -> Path:
    """A fixed name, so that the next run removes what a killed one left."""
    return path.with_name(f".{path.name}.{kind}")


def _sidecars(path: Path) -> list[str]:
    return [suffix for suffix in _SIDECARS if os.path.lexists(f"{path}{suffix}")]


def _write_new(path: Path, data: bytes) -> None:
    path.unlink(missing_ok=True)
    _write_exclusively(path, data)


def _write_exclusively(path: Path, data: bytes) -> None:
    file = path.open("xb")
    try:
        with file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
    except BaseException:
        path.unlink()
        raise


def _keep(paths: list[Path]) -> dict[Path, Path]:
    """Files kept together share a number. One that an interrupted run kept already is not kept twice."""
    kept = {path: twin for path in paths if (twin := _kept_twin(path))}
    fresh = [path for path in paths if path not in kept]
    if fresh:
        taken = {place.name.partition(".kept-")[2].partition(".")[0] for place in fresh[0].parent.glob("*.kept-*")}
        number = next(number for number in count(1) if str(number) not in taken)
        for path in fresh:
            _write_new(_staged(path, "old"), path.read_bytes())
            shutil.copymode(path, _staged(path, "old"))
        for path in fresh:
            kept[path] = _staged(path, "old").rename(path.with_suffix(f".kept-{number}{path.suffix}"))
    return kept


def _kept_twin(path: Path) -> Path | None:
    if _sidecars(path):
        return None
    filecmp.clear_cache()
    earlier = sorted(path.parent.glob(f"{path.stem}.kept-*{path.suffix}"))
    return next((old for old in earlier if not old.is_symlink() and filecmp.cmp(old, path, shallow=False)), None)
