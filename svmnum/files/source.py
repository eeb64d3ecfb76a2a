"""From a path to plain UTF-8 text, whatever the compression, encoding and line ends."""

import codecs
import gzip
import io
import re
import zlib
from pathlib import Path

from svmnum.errors import DataError

MAX_UNPACKED_BYTES = 4 * 2**30

_MARKED_ENCODINGS = (
    (codecs.BOM_UTF32_LE, "UTF-32"),  # starts with the UTF-16 mark, so it comes first
    (codecs.BOM_UTF32_BE, "UTF-32"),
    (codecs.BOM_UTF16_LE, "UTF-16"),
    (codecs.BOM_UTF16_BE, "UTF-16"),
)
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old or encrypted Excel file; save it as xlsx or CSV",
    b"BZh91AY": "compressed with bzip2; unpack it first",
    b"\xfd7zXZ": "compressed with xz; unpack it first",
}


def read_bytes(path: str | Path) -> bytes:
    """The file's contents, unpacked if it is gzipped. It is read once, so a pipe will do."""
    try:
        raw = Path(path).read_bytes()
    except OSError as error:
        raise DataError(f"cannot be read: {error.strerror}") from error
    if not raw.startswith(b"\x1f\x8b"):
        return raw
    unpacked = io.BytesIO()
    try:
        with gzip.open(io.BytesIO(raw)) as stream:
            while piece := stream.read(2**24):
                unpacked.write(piece)
                require_modest_size(unpacked.tell())
    except (OSError, EOFError, zlib.error) as error:
        raise DataError(f"the gzip file is damaged: {error}") from error
    return unpacked.getvalue()


def require_modest_size(unpacked_bytes: int) -> None:
    """Stop a small archive from filling the memory."""
    if unpacked_bytes > MAX_UNPACKED_BYTES:
        raise DataError(f"unpacks to more than the limit of {MAX_UNPACKED_BYTES / 2**30:g} GiB")


def plain_text(raw: bytes, notes: list[str]) -> bytes:
    """The text in UTF-8 with \\n line ends. It stays bytes, which is what pandas parses without a copy."""
    for start, description in _OTHER_FORMATS.items():
        if raw.startswith(start):
            raise DataError(f"is {description}")
    text = _to_utf8(raw, notes).replace(codecs.BOM_UTF8, b"").removesuffix(b"\x1a")
    if b"\r" in text:
        text = text.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if b"\0" in text:
        # Fixed-width exports pad cells with NUL. Anywhere else pandas would cut the cell short at it.
        text = re.sub(rb'(?<![\0\n])\0++(?=[,;|"\s]|\Z)', b"", text)
        if b"\0" in text:
            line = text.count(b"\n", 0, text.index(b"\0")) + 1
            raise DataError(f"line {line} holds a NUL byte: this is no CSV, TSV, xlsx or LIBSVM file, or is damaged")
    if not text or text.isspace():
        raise DataError("the file is empty")
    return text


def _to_utf8(raw: bytes, notes: list[str]) -> bytes:
    if encoding := _wide_encoding(raw):
        try:
            return raw.decode(encoding).encode()
        except UnicodeError as error:
            raise DataError(f"starts as {encoding} text but is damaged at byte {error.args[2]}") from error
    if raw.isascii():
        return raw
    try:
        raw.decode()
    except UnicodeError:
        notes.append("the text is not UTF-8, so it was read as Windows-1252")
        return raw.removeprefix(codecs.BOM_UTF8).decode("cp1252", errors="backslashreplace").encode()
    return raw


def _wide_encoding(raw: bytes) -> str | None:
    for mark, encoding in _MARKED_ENCODINGS:
        if raw.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows in the zero half of each digit and separator.
    even, odd = raw[0:4000:2], raw[1:4000:2]
    for encoding, high, low in (("UTF-16-LE", odd, even), ("UTF-16-BE", even, odd)):
        if high.count(0) > len(high) / 2 and low.count(0) < len(low) / 10:
            return encoding
    return None
