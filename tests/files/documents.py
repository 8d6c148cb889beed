"""Small Word, PowerPoint, PDF, email and Slack files, made as their programs make them."""

import io
import json
import zipfile
from datetime import UTC, datetime
from email.message import EmailMessage


def saved(file):
    file.core_properties.modified = datetime(2026, 3, 2)
    file.save(stream := io.BytesIO())
    return stream.getvalue()


def word(*paragraphs):
    """A paragraph that starts with # is a heading, and a list is a table's row."""
    import docx

    document = docx.Document()
    for block in paragraphs:
        if isinstance(block, list):
            for cell, text in zip(document.add_table(1, len(block)).rows[0].cells, block, strict=True):
                cell.text = text
        elif block.startswith("#"):
            document.add_heading(block.lstrip("# "), block.index(" "))
        else:
            document.add_paragraph(block)
    return saved(document)


def deck(*slides):
    """Each slide is its title, the text of a grouped box, and the speaker's notes."""
    import pptx

    presentation = pptx.Presentation()
    for title, text, notes in slides:
        slide = presentation.slides.add_slide(presentation.slide_layouts[5])
        slide.shapes.title.text = title
        slide.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = text
        slide.notes_slide.notes_text_frame.text = notes
    return saved(presentation)


def pdf(*pages):
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}/MediaBox[0 0 900 800]>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    for page in pages:
        shown = "BT /F 11 Tf 14 TL 40 760 Td " + "".join(f"({line}) ' " for line in page.splitlines()) + "ET"
        resources = "/Resources<</Font<</F 3 0 R>>>>"
        objects.append(f"<</Type/Page/Parent 2 0 R{resources}/Contents {len(objects) + 2} 0 R>>")
        objects.append(f"<</Length {len(shown)}>>\nstream\n{shown}\nendstream")
    body = "".join(f"{number} 0 obj\n{source}\nendobj\n" for number, source in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF".encode()


def email(subject, text, **attachments):
    message = EmailMessage()
    message["From"], message["Subject"] = "sam@us.example", subject
    message["Date"] = "Wed, 04 Mar 2026 09:00:00 +0100"
    message.set_content(text, charset="iso-8859-1", cte="quoted-printable")
    for name, content in attachments.items():
        message.add_attachment(content, "application", "octet-stream", filename=name.replace("_", "."))
    return bytes(message)


def slack(*texts, day=4):
    start = datetime(2026, 3, day, 10, tzinfo=UTC).timestamp()
    stamps = (f"{start + 60 * number:.6f}" for number in range(len(texts)))
    messages = [{"type": "message", "user": "U01", "text": text, "ts": next(stamps)} for text in texts]
    return json.dumps(messages, indent=4).encode()


def zipped(files):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()
