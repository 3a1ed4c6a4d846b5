"""The one way to write. An output appears whole or not at all, and replaces no input and nothing unasked.

We remove only what we can prove we wrote: a file under a name that we have just drawn, or what a `Workplace` holds.
"""

import io
import json
import os
import secrets
import shutil
import sys
from collections.abc import Collection, Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self, TextIO

from filelock import FileLock, Timeout

from .report import file_identity

InputFiles = Collection[Hashable]  # each file's `file_identity`, as `Report.inputs` has them

_MARK, _LOCK = "hf-wordpair.txt", "hf-wordpair.lock"
_MARK_TEXT = "hf-wordpair keeps unfinished work in this folder, and removes it when that work is done.\n"
# A file with one of these endings is expected to hold that format.
_TELLING_SUFFIXES = {
    *(".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".parquet", ".arrow", ".feather", ".xlsx", ".xls", ".ods"),
    *(".html", ".htm", ".xml", ".graphml", ".yaml", ".yml", ".md", ".pdf", ".docx", ".png", ".jpg", ".svg"),
    *(".conll", ".conllu", ".iob", ".iob2", ".bio", ".ann", ".pubtator", ".spacy", ".onnx", ".pkl", ".db", ".sqlite"),
    *(".gz", ".bz2", ".xz", ".zst", ".zip", ".tar"),
}


def check_name(
    path: str | os.PathLike[str] | None, content: str, suffixes: Collection[str] = (), advice: str = ""
) -> None:
    """Refuse a name that promises another format than the `content`, which has these `suffixes`, or is a folder."""
    suffix = Path(path or "").suffix.lower()
    if suffix in _TELLING_SUFFIXES and suffix not in suffixes and not Path(path or "").is_dir():
        fitting = f"end its name in {' or '.join(suffixes)}" if suffixes else "leave out the ending"
        raise ValueError(f"{path} would hold {content}, not what {suffix} says; {fitting}{advice}")


def check_replaceable(path: Path, overwrite: bool, inputs: InputFiles = ()) -> None:
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder, where a file is to be written; name another output")
    if file_identity(path) in inputs:
        raise ValueError(f"{path} is both an input and the output; name another output")
    if path.exists() and not overwrite:
        raise FileExistsError(f"{path} already exists; pass --overwrite to replace it, or name another output")


def is_stream(path: str | os.PathLike[str] | None) -> bool:
    """Tell whether the output is standard output, a pipe or a device, none of which can be replaced."""
    return (
        path is None or str(path) == "-" or (Path(path).exists() and not (Path(path).is_file() or Path(path).is_dir()))
    )


def redirected_output() -> Hashable:
    """Return the identity of the file that the shell has sent standard output to, if any."""
    with suppress(OSError, ValueError):
        if not sys.stdout.isatty() and sys.stdout.seekable():
            return file_identity(sys.stdout.fileno())
    return None


def open_text(path: Path, mode: str = "w") -> TextIO:
    """Half of a surrogate pair, which JSON can hold and UTF-8 cannot, is written as its JSON escape."""
    return path.open(mode, encoding="utf-8", errors="backslashreplace", newline="")  # type: ignore[return-value]


@contextmanager
def open_output(
    path: str | os.PathLike[str] | None = None, overwrite: bool = False, inputs: InputFiles = ()
) -> Iterator[TextIO]:
    """Open a file for UTF-8 text, or standard output if `path` is None or "-"."""
    if path is None or str(path) == "-":
        if redirected_output() in inputs:
            raise ValueError("standard output goes to a file that is also an input; name another output")
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
        yield sys.stdout
        sys.stdout.flush()
        return
    target = Path(path)
    if is_stream(target):
        with open_text(target) as output:
            yield output
        return

    check_replaceable(target, overwrite, inputs)
    folder = target.resolve().parent
    folder.mkdir(parents=True, exist_ok=True)
    temporary = folder / f".{target.name[:40]}.{secrets.token_hex(8)}.partial"
    try:
        with writing_to(target), open_text(temporary, "x") as output:
            keep_mode(target, temporary)
            yield output
        put_in_place(temporary, target, overwrite, inputs)
    finally:
        temporary.unlink(missing_ok=True)


def put_in_place(finished: Path, target: Path, overwrite: bool, inputs: InputFiles = ()) -> None:
    check_replaceable(target, overwrite, inputs)
    _prepare_to_replace(finished, target)
    finished.replace(target.resolve())


def keep_mode(old: Path, new: Path) -> None:
    if old.is_file():
        new.chmod(old.stat().st_mode | 0o600)


def _prepare_to_replace(finished: Path, target: Path) -> None:
    if target.is_file():  # a power cut must not leave an empty file where a good one was
        with finished.open("rb+") as file:
            os.fsync(file.fileno())
        shutil.copymode(target, finished)


@contextmanager
def writing_to(target: Path) -> Iterator[None]:
    """Name the output when writing fails. The system's error names no file, and compiled libraries raise their own."""
    try:
        yield
    except Exception as error:
        unnamed = isinstance(error, OSError) and error.errno is not None and error.filename is None
        if unnamed or any(sign in str(error) for sign in ("os error", "file write failed", "unexpected pos")):
            cause = getattr(error, "strerror", None) or str(error).splitlines()[0]
            raise OSError(f"{target} could not be written ({cause}). Is the disk full?") from error
        raise


def is_workplace(folder: Path) -> bool:
    return os.path.isfile(folder / _MARK)  # noqa: PTH113 (does not raise for a folder that may not be looked into)


class Workplace:
    """A folder for the unfinished work on one output: marked as ours, locked while in use, and gone once empty.

    Its holder may enter it again. Anyone else is refused, in this process or another.
    """

    def __init__(self, path: Path, output: Path) -> None:
        self.path, self._output = path, output
        self._lock = FileLock(path / _LOCK, blocking=False, thread_local=False)
        self._depth = 0

    def __enter__(self) -> Self:
        if not self._depth:
            self._new_folders = [folder for folder in self.path.parents if not folder.exists()]
            self.path.mkdir(parents=True, exist_ok=True)
            if not is_workplace(self.path) and any(self.path.iterdir()):
                raise FileExistsError(f"{self.path} is in the way, and is not ours; move it, or name another output")
            (self.path / _MARK).touch()
            try:
                self._lock.acquire()
            except Timeout:
                message = f"another job is writing {self._output}; wait for it, or name another output"
                raise FileExistsError(message) from None
            with suppress(OSError):
                (self.path / _MARK).write_text(_MARK_TEXT)
        self._depth += 1
        return self

    def __exit__(self, *_: object) -> None:
        self._depth -= 1
        if self._depth:
            return
        with suppress(OSError):  # Windows lets go of the file only with the lock
            (self.path / _LOCK).unlink()
        self._lock.release()
        with suppress(OSError):
            if [entry.name for entry in self.path.iterdir()] == [_MARK]:
                (self.path / _MARK).unlink()
                for folder in (self.path, *self._new_folders):
                    folder.rmdir()


class OutputFolder(Workplace):
    """A folder whose files are replaced all together or not at all. Its other files are not touched.

    Entering locks it, and undoes a replacement that a kill has left half done.
    """

    def __init__(self, folder: Path) -> None:
        super().__init__(folder / ".hf-wordpair.partial", folder)
        self.folder = folder
        self._new, self._old, self._plan = (self.path / name for name in ("new", "old", "plan.json"))

    def __enter__(self) -> Self:
        if self.folder.exists() and not self.folder.is_dir():
            raise NotADirectoryError(f"{self.folder} is a file; name a folder as the output")
        super().__enter__()
        if self._depth == 1:
            try:
                self._undo()
            except BaseException:
                self.__exit__()
                raise
        return self

    @contextmanager
    def replacing(
        self, overwrite: bool, inputs: InputFiles = (), obsolete: Iterable[str] = (), last: str | None = None
    ) -> Iterator[Path]:
        """Yield an empty folder to write into, then move its files in.

        Args:
            obsolete: the names of files that go, even if nothing takes their place.
            last: the file that makes the others usable. The old one goes first, and the new one comes last.
        """
        with self:
            try:
                self._new.mkdir()
                with writing_to(self.folder):
                    yield self._new
                    self._move_in(overwrite, inputs, obsolete, last)
            finally:
                self._undo()

    def _move_in(self, overwrite: bool, inputs: InputFiles, obsolete: Iterable[str], last: str | None) -> None:
        new = sorted((path.name for path in self._new.iterdir()), key=lambda name: (name == last, name))
        names = list(dict.fromkeys([*obsolete, *new]))
        for name in names:
            check_replaceable(self.folder / name, overwrite, inputs)
        for name in new:
            _prepare_to_replace(self._new / name, self.folder / name)
        self._old.mkdir()
        with open_output(self._plan) as plan:
            json.dump({name: _stamp(self._new / name) for name in names}, plan)
        for name in reversed(names):
            if _stamp(self.folder / name):
                (self.folder / name).replace(self._old / name)
        for name in new:
            (self._new / name).replace(self.folder / name)
        self._plan.unlink()

    def _undo(self) -> None:
        """While there is a plan, the replacement is unfinished. A file with the planned stamp is one that we moved."""
        if self._plan.exists():
            stamps = json.loads(self._plan.read_bytes())
            for name, stamp in reversed(stamps.items()):
                if stamp and _stamp(self.folder / name) == stamp:
                    (self.folder / name).unlink()
            for name in stamps:
                if _stamp(self._old / name) and not _stamp(self.folder / name):
                    (self._old / name).replace(self.folder / name)
            self._plan.unlink()
        for folder in (self._new, self._old):
            shutil.rmtree(folder, ignore_errors=True)


def _stamp(path: Path) -> list[int] | None:
    """Return what a file keeps when it is renamed, and loses when it is edited or another takes its name."""
    try:
        status = path.lstat()
    except FileNotFoundError:
        return None
    return [status.st_ino, status.st_size, status.st_mtime_ns]
