"""E-mail: the subject and the body, decoded. The sender, the recipients and the date become fields."""

from collections.abc import Iterator
from email import message_from_bytes, policy
from typing import Any

from hf_wordpair.formats.files import InputFile

from .rows import InputOptions, Row, document_row
from .web_pages import html_to_text

_FIELDS = ("from", "to", "cc", "date")
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")


def read(file: InputFile, identifier: str, options: InputOptions) -> Iterator[Row]:
    content = file.content().removeprefix("\ufeff".encode()).lstrip()
    message = message_from_bytes(content, policy=policy.default)
    if not any(name in message for name in (*_FIELDS, "subject", "content-type")):
        raise ValueError(f"{file.path} is no e-mail: it starts with no header such as From or Subject")
    if message.get_content_type() in _ENCRYPTED:
        raise ValueError(f"{file.path} is encrypted; save it decrypted")
    blocks = [str(message.get("subject", "")), *_bodies(message, str(file.path), options)]
    row = document_row(file, identifier, "\n\n".join(block.strip("\r\n") for block in blocks if block.strip()))
    row.fields.update({name: str(message[name]) for name in _FIELDS if name in message})
    yield row


def _bodies(part: Any, where: str, options: InputOptions) -> Iterator[str]:
    """Of a text that is there in two forms, HTML is read: it says where its blocks end."""
    kind = part.get_content_type()
    if kind == "multipart/alternative" and (best := part.get_body(("html", "plain"))) is not None:
        yield from _bodies(best, where, options)
    elif part.is_multipart():
        for each in part.get_payload():
            yield from _bodies(each, where, options)
    elif kind in ("text/plain", "text/html") and not part.is_attachment():
        text = _decoded(part, where, options)
        yield html_to_text(text) if kind == "text/html" else text
    else:
        options.report.note("not read: attachments", where, part.get_filename() or kind)


def _decoded(part: Any, where: str, options: InputOptions) -> str:
    declared = part.get_content_charset("us-ascii")
    encoding = options.encoding if declared == "us-ascii" else declared
    text: str = part.get_payload(decode=True).decode(encoding, errors="replace")
    options.report.note(
        "changed: characters that are not in a mail's encoding, now \ufffd", where, count=text.count("\ufffd")
    )
    return text
