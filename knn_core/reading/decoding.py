"""The bytes of a text file, as UTF-8."""

import codecs
import io

import chardet

from knn_core.errors import InputError
from knn_core.reading.choices import ENCODINGS

PIECE = 1 << 20


def decode(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The text as UTF-8, and the encoding that it came in."""
    encoding = (
        encoding
        or chardet.detect(data, max_bytes=len(data), include_encodings=ENCODINGS, compat_names=False)["encoding"]
    )
    if encoding is None:
        raise InputError("This file is not text. Save the table as CSV or xlsx.")
    # In pieces, because one emoji makes a Python string four bytes a character.
    pieces = (data[start : start + PIECE] for start in range(0, len(data), PIECE))
    text = io.BytesIO()
    try:
        text.writelines(piece.encode() for piece in codecs.iterdecode(pieces, encoding))
    except UnicodeError as error:
        raise InputError(
            f"This file is not valid {ENCODINGS[encoding]} text. Choose another encoding, or save it as CSV UTF-8."
        ) from error
    utf8 = text.getvalue().removeprefix(codecs.BOM_UTF8)
    return data if utf8 == data else utf8, encoding  # one copy in memory, not two
