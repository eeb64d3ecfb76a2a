"""From a path to plain UTF-8 text, whatever the compression, encoding and line ends."""

import codecs
import io
import re
from pathlib import Path

from derivations.decoding import decoded
from svmnum.errors import DataError
from svmnum.files.cells import listed, quoted

MAX_UNPACKED_BYTES = 4 * 2**30

_OTHER_FORMATS = {b"\xd0\xcf\x11\xe0": "an old or encrypted Excel file", b"PAR1\x15": "a Parquet file"}
_CLUTTER = re.compile(r"(^|/)(__MACOSX/|\._|(\.DS_Store|Thumbs\.db|desktop\.ini)$)")  # macOS and Windows add these
_MOST_LAYERS = 3  # an archive can hold itself


def read_bytes(path: str | Path) -> bytes:
    """The file's contents, unpacked. It is read once, so a pipe will do."""
    try:
        return unpacked(Path(path).read_bytes(), MAX_UNPACKED_BYTES)
    except OSError as error:
        raise DataError(f"cannot be read: {error.strerror}") from error


def unpacked(raw: bytes, limit: int, layers: int = _MOST_LAYERS) -> bytes:
    """The one file that is packed in these bytes, or the bytes themselves if they are a workbook or not packed."""
    if raw.startswith((codecs.BOM_LE, codecs.BOM_BE)) or not re.search(rb"[\0-\x08]", raw[:512]):
        return raw  # plainly text, which need not wait for the import
    import archivey

    too_large = DataError(f"unpacks to more than the limit of {limit:,} bytes")
    try:
        with archivey.open_archive(io.BytesIO(raw)) as archive:
            if (kind := archive.format.container.name) not in ("ZIP", "RAW_STREAM"):
                raise DataError(f"is a {kind.lower().replace('seven_', '7')} archive; unpack it first")
            files = [member for member in archive.members() if member.is_file and not _CLUTTER.search(member.name)]
            names, content = [member.name for member in files], io.BytesIO()
            if sum(member.size or 0 for member in files) > limit:
                raise too_large
            if "[Content_Types].xml" in names:
                return raw
            if "mimetype" in names:
                raise DataError("is an OpenDocument file; save it as xlsx or CSV")
            if len(files) != 1:
                raise DataError(f"is a zip archive of {len(files):,} files ({listed(map(quoted, names))}), not of one")
            if not layers:
                raise DataError(f"is packed more than {_MOST_LAYERS} times over; unpack it first")
            with archive.open(files[0]) as stream:
                while content.write(stream.read(2**20)):
                    if content.tell() > limit:
                        raise too_large
    except archivey.FormatDetectionError:
        return raw
    except archivey.ArchiveyError as error:
        raise DataError(f"is damaged, or cannot be unpacked: {error}") from error
    return unpacked(content.getvalue(), limit, layers - 1)


def plain_text(raw: bytes, notes: list[str]) -> bytes:
    """The text in UTF-8 with \\n line ends. It stays bytes, which is what pandas parses without a copy."""
    for start, description in _OTHER_FORMATS.items():
        if raw.startswith(start):
            raise DataError(f"is {description}; save it as xlsx or CSV")
    if (characters := decoded(raw)) is None:
        raise DataError("is no text in UTF-8, UTF-16, UTF-32 or Windows-1252; save it in UTF-8")
    if len(characters) == len(raw.removeprefix(codecs.BOM_UTF8)) and not characters.isascii():
        notes.append("the text is not UTF-8, so it was read as Windows-1252")
    text = raw if characters.isascii() and len(characters) == len(raw) else characters.encode()
    del characters
    text = text.replace(codecs.BOM_UTF8, b"").removesuffix(b"\x1a")
    if b"\r" in text:
        text = text.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if b"\0" in text:
        # Fixed-width exports pad cells with NUL. Anywhere else pandas would cut the cell short at it.
        text = re.sub(rb'(?<![\0\n])\0+(?=[,;|"\s]|\Z)', b"", text)
        if b"\0" in text:
            line = text.count(b"\n", 0, text.index(b"\0")) + 1
            raise DataError(f"line {line} holds a NUL byte: this is no table or LIBSVM text, or is damaged")
    if not text or text.isspace():
        raise DataError("the file is empty")
    return text
