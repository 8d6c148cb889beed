"""Reads Word, PDF, PowerPoint and email files into sections that can be cited."""

from rivalbrief.domain.errors import InputError
from rivalbrief.files.documents.mail import read_email, read_mailbox
from rivalbrief.files.documents.office import read_pdf, read_slides, read_word
from rivalbrief.files.documents.section import Contents, DocumentSection
from rivalbrief.files.reading import MEGABYTE, Warn, check_size, suffix_of

__all__ = ["LARGEST_DOCUMENT", "Contents", "DocumentSection", "read_document"]
LARGEST_DOCUMENT = 100 * MEGABYTE
_MAX_CHARACTERS = 20_000_000


def read_document(data: bytes, where: str, warn: Warn) -> Contents:
    """Read a Word, PDF, PowerPoint, email or mailbox file into sections, going by the suffix of `where`.

    Raises InputError if the file cannot be read. Parts that are left unread are reported to `warn`.
    """
    check_size(len(data), where, LARGEST_DOCUMENT)

    def read_attachment(content: bytes, name: str) -> Contents | None:
        if suffix_of(name) not in (".docx", ".pdf", ".pptx"):
            return None
        try:
            return read_document(content, f"{where}/{name}", warn)
        except InputError as error:
            warn(str(error))
            return None

    match suffix_of(where):
        case ".docx":
            contents = read_word(data, where)
        case ".pptx":
            contents = read_slides(data, where)
        case ".pdf":
            contents = read_pdf(data, where, warn)
        case ".mbox":
            contents = read_mailbox(data, where, read_attachment, warn)
        case _:
            contents = read_email(data, where, read_attachment)
    sections = [section for section in contents.sections if section.text.strip() or section.title]
    if not sections:
        raise InputError(f"{where} holds no text. If it is a scan, run text recognition (OCR) on it.")
    if sum(len(section.text) for section in sections) > _MAX_CHARACTERS:
        raise InputError(f"{where} holds more than the limit of {_MAX_CHARACTERS:,} characters. Split it.")
    return contents._replace(sections=sections)
