import gzip
import io
import zipfile

import pytest

from rivalbrief.domain.errors import InputError
from rivalbrief.files.reading import MAX_MEMBERS, decode, gunzip, read_bytes, read_text, unzip

WESTERN = "Société Générale’s price is €12 – “a bargain”.\nMüller agrees.\n"
CHINESE = "北风公司宣布完成五千万美元融资，将扩大欧洲市场。\n"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *(
            (WESTERN, name)
            for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
        ),
        ("name\nCafé Société\n", "latin-1"),
        ("name\nMcDonald’s\nWendy’s\n", "cp1252"),
        ("name\nMacy’s\nKohl’s\nDick’s\n", "cp1252"),
        (CHINESE, "gb18030"),
        (CHINESE, "utf-16"),
        ("name\n字节跳动\n", "gbk"),
        ("北风车队降价了。\n", "gbk"),
        ("Haulwise: 客戶流失嚴重\n", "big5"),
        ("경쟁사가 가격을 내렸습니다.\n", "cp949"),
        ("北風公司宣布完成五千萬美元融資，將擴大歐洲市場，並且聘請更多的工程師。\n", "big5"),
        ("ノースウィンドは新しい製品を発表しました。価格は来月から変わります。\n", "cp932"),
        ("Компания объявила о запуске нового продукта и снижении цен.\n", "cp1251"),
    ],
)
def test_common_encodings_give_the_same_text(text, encoding):
    assert decode(text.encode(encoding), "notes.md") == text


def test_a_guess_is_told_and_a_named_encoding_needs_none():
    warnings = []
    assert decode(WESTERN.encode("cp1252"), "notes.md", warn=warnings.append) == WESTERN
    assert decode("Café".encode("cp1252"), "a.md", "cp1252", warnings.append) == "Café"
    assert decode("Café \x1b[0m\x01".encode(), "b.md", warn=warnings.append).startswith("Café")
    [warning] = warnings
    assert "notes.md is not UTF-8, and was read as Windows-125" in warning


def test_mac_roman_is_read_where_it_is_named():
    assert decode("Société Télématique".encode("mac_roman"), "a.csv", "mac-roman") == "Société Télématique"


def test_line_endings_become_newlines():
    assert decode(b"a\r\nb\rc\n\x1a", "notes.md") == "a\nb\nc\n"


@pytest.mark.parametrize(
    "data", [b"%PDF-1.7", b"PK\x03\x04abc", b"\x01\x00\x00\x02\x03\x04", b"\xff\xfea\x00b"]
)
def test_what_is_not_text_is_refused_by_name(data):
    with pytest.raises(InputError, match=r"notes\.md is .*UTF-8"):
        decode(data, "notes.md")


def test_a_gzipped_file_is_read_and_a_cut_one_is_refused(tmp_path):
    path = tmp_path / "notes.gz"
    path.write_bytes(gzip.compress(WESTERN.encode()))
    assert read_text(path) == WESTERN
    path.write_bytes(path.read_bytes()[:-12])
    with pytest.raises(InputError, match="cut short"):
        read_text(path)


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def test_input_past_a_limit_is_refused(tmp_path):
    large = b"0" * 3_000
    (tmp_path / "large").write_bytes(large)
    for read in (
        lambda: read_bytes(tmp_path / "large", limit=2_000),
        lambda: gunzip(gzip.compress(large), "x.gz", limit=2_000),
        lambda: list(unzip(zipped({"a": large}), "x.zip", limit=2_000)),
        lambda: list(
            unzip(zipped({"a.gz": gzip.compress(large), "b.gz": gzip.compress(large)}), "x.zip", 4_000)
        ),
        lambda: list(unzip(zipped(dict.fromkeys(map(str, range(MAX_MEMBERS + 1)), b"")), "x.zip")),
    ):
        with pytest.raises(InputError, match="the limit of"):
            read()


def test_system_files_in_an_archive_are_passed_over():
    data = zipped({"__MACOSX/._a.csv": b"x", "in/a.csv": b"a", ".DS_Store": b"x"})
    assert [(str(name), content) for name, content in unzip(data, "x.zip")] == [("in/a.csv", b"a")]
