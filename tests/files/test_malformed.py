"""A malformed email or document costs only itself."""

import io
import zipfile

import pytest

from rivalbrief.domain.errors import InputError
from rivalbrief.files.documents import read_document
from tests.files.documents import email, word, zipped

NESTED = "".join(f'Content-Type: multipart/mixed; boundary="b{n}"\n\n--b{n}\n' for n in range(1200))
BAD_EMAILS = {
    "parameter": b"Content-Type: text/plain; name*\n\nSee you at noon.\n",
    "year": b"Date: Wed, 11 Mar 99999999999999999999 09:00:00 +0000\n\nHello\n",
    "charset": b"Content-Type: text/plain; charset=unknown-8bit\n\nHello\n",
    "nested": NESTED.encode(),
    "parts": b'Content-Type: multipart/mixed; boundary="b"\n\n' + b"--b\n\nx\n" * 100_000,
    "lines": b"Subject: Hi\n" + b"\n" * 3_000_000,
}


@pytest.mark.parametrize("fault", BAD_EMAILS)
def test_a_malformed_email_costs_only_itself(fault):
    with pytest.raises(InputError, match=r"^notes/a\.eml "):
        read_document(BAD_EMAILS[fault], "notes/a.eml", pytest.fail)
    messages = (email("One", "First."), BAD_EMAILS[fault], email("Three", "Last."))
    box = b"".join(b"From sam Wed Mar  4 09:00:00 2026\n" + message for message in messages)
    warnings = []
    sections = read_document(box, "notes/a.mbox", warnings.append).sections
    assert [section.text for section in sections] == ["First.", "Last."]
    (warning,) = warnings
    assert warning.startswith("notes/a.mbox, message 2, ") and "2 were read" in warning


def test_an_endless_header_is_cut_short():
    content = b"Subject: Hi\nContent-Type: text/plain" + b"; a=b" * 200_000 + b"\n\nHello"
    assert read_document(content, "a.eml", pytest.fail).sections[0].text == "Hello"


@pytest.mark.parametrize(
    ("markup", "times", "cause"),
    [
        (b"<w:p/>", 200_000, "limit of 100,000 paragraphs"),
        (b"<w:r/>", 3_100_000, "pieces of formatting"),
        (b'<w:p><w:pPr><w:outlineLvl w:val="1.5"/></w:pPr><w:r><w:t>A</w:t></w:r></w:p>', 1, "damaged"),
    ],
)
def test_a_malformed_word_file_is_refused(markup, times, cause):
    with zipfile.ZipFile(io.BytesIO(word("Text"))) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    parts["word/document.xml"] = parts["word/document.xml"].replace(b"<w:body>", b"<w:body>" + markup * times)
    with pytest.raises(InputError, match=cause):
        read_document(zipped(parts), "a.docx", pytest.fail)
