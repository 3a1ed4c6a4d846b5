"""Bytes to text, in pieces of bounded size, with the place of whatever cannot be read."""

import codecs
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any, BinaryIO

DEFAULT_ENCODING = "utf-8"
# Well above what a model accepts as one text, so that a corpus is not loaded whole only to be refused.
MAX_CHARACTERS = 50_000_000
# Of a file that is read whole, unpacked. A stream may be longer, unless it unpacks as no real text does.
MAX_UNPACKED_BYTES = 256_000_000
MAX_PACKING_RATIO = 100
BYTE_ORDER_MARK = "\ufeff"

_BLOCK_CHARACTERS = 1 << 18
_HEAD_CHARACTERS = 20_000
_LFS_POINTER = "version https://git-lfs.github.com/spec/"
_LINE_END = re.compile(r"\r*\n|\r")
# Decoding marks a bad byte with one of the later of these surrogates. The first stands for a line that is too long.
_TOO_LONG = "\udc7f"
_UNREADABLE = re.compile(r"[\udc7f-\udcff]")
_UTF_16 = re.compile(r"\udcff\udcfe|\udcfe\udcff|ÿþ|þÿ|.?\x00")


class InputFile:
    """A file or a pipe, read once. Look at its start first, then call one method that gives its content."""

    def __init__(self, path: Path, binary: BinaryIO, encoding: str, is_regular: bool) -> None:
        self.path, self.suffix, self.is_regular, self._stored = path, content_suffix(path), is_regular, binary
        self.is_gzipped = _first_bytes(binary).startswith(b"\x1f\x8b")
        if self.is_gzipped and is_regular:
            _Unpacked(path, binary).look_ahead()
        self._binary: Any = io.BufferedReader(_Unpacked(path, binary)) if self.is_gzipped else binary
        self.encoding = codecs.lookup(encoding).name
        self.magic = _first_bytes(self._binary)
        self.stream = io.TextIOWrapper(self._binary, encoding=encoding, errors="surrogateescape", newline="")
        self._seen = ""

    @cached_property
    def first_line(self) -> str:
        """The first line that is not blank. Nothing is read beyond it, since a person may be typing."""
        line = self._read(self.stream.readline, _BLOCK_CHARACTERS).removeprefix(BYTE_ORDER_MARK)
        if _UTF_16.match(line):
            raise self.wrong_encoding(self.path, "if it is UTF-16, pass --encoding utf-16")
        if self.magic.startswith(codecs.BOM_UTF8) and not self.encoding.startswith("utf-8"):
            raise self.wrong_encoding(self.path, "it is marked as UTF-8, so leave out --encoding")
        self._seen = line
        while line.isspace() and len(self._seen) < _HEAD_CHARACTERS:
            self._seen += (line := self._read(self.stream.readline, _BLOCK_CHARACTERS))
        return line

    @cached_property
    def head(self) -> str:
        """The first lines, as many as it takes to recognise a format."""
        line = self.first_line
        while line and len(self._seen) < _HEAD_CHARACTERS:
            self._seen += (line := self._read(self.stream.readline, _BLOCK_CHARACTERS))
        return self._seen

    def lines(self) -> Iterator[str]:
        """Yield the lines with their ends. One bad line need spoil no other, so the caller must `check` each."""
        seen = io.StringIO(self._start(), newline="")
        while True:
            line = seen.readline()
            if not line.endswith(("\n", "\r")):
                line += self._read(self.stream.readline, MAX_CHARACTERS + 1 - len(line))
            if not line:
                return
            if len(line) <= MAX_CHARACTERS:
                yield line
                continue
            line = line[-1]
            yield f"{_TOO_LONG}\n"
            while line and not line.endswith(("\n", "\r")):
                line = self._read(self.stream.readline, _BLOCK_CHARACTERS)

    def blocks(self) -> Iterator[str]:
        """Yield the checked text in pieces."""
        block, line = self._start(), 1
        while block:
            yield self.check(line, block)
            line += block.count("\n")
            block = self._read(self.stream.read, _BLOCK_CHARACTERS)

    def text(self) -> str:
        """Return the whole text, with its line ends untouched and without a byte-order mark."""
        blocks, unbroken = [], 0
        for block in self.blocks():
            line_start = max(block.rfind("\n"), block.rfind("\r")) + 1
            unbroken = len(block) - line_start + (0 if line_start else unbroken)
            blocks.append(block)
            if unbroken > MAX_CHARACTERS:
                self.check(1 + sum(each.count("\n") for each in blocks), _TOO_LONG)
        return "".join(blocks)

    def content(self) -> bytes:
        """Return the bytes, for a format that says its own encoding."""
        if self._seen:  # recognising it has read some
            return self.text().encode("utf-8-sig")  # the mark outweighs what the text says of its encoding
        is_too_large = self.is_regular and self.path.stat().st_size > MAX_UNPACKED_BYTES
        content = b"" if is_too_large else self._binary.read(MAX_UNPACKED_BYTES + 1)
        if is_too_large or len(content) > MAX_UNPACKED_BYTES:
            raise too_large(self.path)
        return content

    def seekable(self) -> BinaryIO:
        return self._binary if self.is_regular and not self.is_gzipped else io.BytesIO(self.content())

    def archive(self) -> BinaryIO:
        """Return a ZIP file within the limit. No member gives more than the size that it states."""
        with zipfile.ZipFile(binary := self.seekable()) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise too_large(self.path)
        return binary

    def position(self) -> int:
        """How many bytes of a file on disk have been read."""
        return self._stored.tell() if self.is_regular else 0

    def check(self, line_number: int, text: str) -> str:
        """Return text that starts at this line, unless part of it could not be read."""
        if found := _UNREADABLE.search(text):
            line_number += text.count("\n", 0, found.start())
            where = f"{self.path}, line {line_number}"
            if found[0] == _TOO_LONG:
                raise ValueError(f"{where}: the line is over the limit of {MAX_CHARACTERS:,} characters; split it")
            raise self.wrong_encoding(where)
        return text

    def _start(self) -> str:
        return self._seen if self.first_line or self._seen else ""

    def _read(self, method: Any, size: int) -> str:
        try:
            return method(size)
        except UnicodeError:
            raise self.wrong_encoding(self.path) from None

    def wrong_encoding(
        self, where: object, remedy: str = "name it with --encoding, such as cp1252 for Excel's CSV on Windows"
    ) -> ValueError:
        return ValueError(f"{where}: the file's encoding is not {self.encoding.upper()}; {remedy}")


class _DamagedError(ValueError):
    pass


class _Unpacked(io.RawIOBase):
    def __init__(self, path: Path, packed: BinaryIO) -> None:
        self._path, self._packed = path, packed
        self._packed_bytes = self._unpacked_bytes = 0
        self._unpacked = gzip.GzipFile(fileobj=SimpleNamespace(read=self._read_packed), mode="rb")

    def _read_packed(self, size: int) -> bytes:
        self._packed_bytes += len(content := self._packed.read(size))
        return content

    def look_ahead(self) -> None:
        """Refuse at once what would be refused after much work. Real text soon shows a usual ratio, and ends this."""
        buffer = bytearray(1 << 20)
        with suppress(_DamagedError):  # the rows before the damage are still read
            while self.readinto(buffer) and self._unpacked_bytes > MAX_PACKING_RATIO * self._packed_bytes - len(buffer):
                pass
        self._packed.seek(0)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            content = self._unpacked.read1(len(buffer))
        except (OSError, EOFError, zlib.error) as error:
            raise _DamagedError(f"{self._path} is damaged or cut short ({error})") from None
        self._unpacked_bytes += len(content)
        if self._unpacked_bytes > max(MAX_UNPACKED_BYTES, MAX_PACKING_RATIO * self._packed_bytes):
            raise too_large(self._path)
        buffer[: len(content)] = content
        return len(content)


def too_large(path: Path) -> ValueError:
    return ValueError(f"{path} unpacks to more than the limit of {MAX_UNPACKED_BYTES // 10**6} MB; split it")


def content_suffix(path: Path) -> str:
    """Return the ending that says what a file holds: `.jsonl` for `a.JSONL.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_input(path: Path, encoding: str = DEFAULT_ENCODING, pipe: BinaryIO | None = None) -> Iterator[InputFile]:
    """Open a file, or read an open `pipe` under that name."""
    with path.open("rb") if pipe is None else nullcontext(pipe) as binary:
        file = InputFile(path, binary, encoding, is_regular=pipe is None and path.is_file())
        try:
            yield file
        finally:
            file.stream.detach()  # standard input is not ours to close


def check_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError, UnicodeError:
        raise ValueError(f"{name!r} is not an encoding; common ones are utf-8, cp1252 and utf-16") from None
    return name


def check_not_a_pointer(path: Path, start: str) -> None:
    if start.startswith(_LFS_POINTER):
        raise ValueError(f"{path} is only a Git LFS pointer; fetch its content with `git lfs pull`")


def lines_of(text: str) -> list[str]:
    """Split at line ends alone: `str.splitlines` also splits at characters that belong to a text."""
    return _LINE_END.split(text)


def numbered_lines(file: InputFile) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(lines_of(file.text()), 1):
        yield f"{file.path}, line {number}", line


def _first_bytes(binary: Any, count: int = 8) -> bytes:
    if hasattr(binary, "peek"):
        return binary.peek(count)[:count]
    start = binary.read(count)
    binary.seek(-len(start), io.SEEK_CUR)
    return start
