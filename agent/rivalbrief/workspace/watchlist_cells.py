"""The cells of a watchlist's row. One that cannot be used is set aside, and `problems` is told why."""

import re
from collections.abc import Sequence

from rivalbrief.text.cells import fold
from rivalbrief.text.names import name_key

HOST = re.compile(r"(?:https?://)?(?:www\.)?([\w-]+(?:\.[\w-]+)+)(?::\d+)?([/?#]\S*)?")


def read_phrases(cell: str) -> tuple[str, ...]:
    """Aliases or exclusions. In a cell that has a bar, commas belong to the names."""
    parts = re.split(r"[|;\n]", cell)
    if "|" not in cell:
        parts = [name for part in parts for name in split_names(part)]
    return tuple(dict.fromkeys(" ".join(part.split()) for part in parts if part.strip()))


def split_names(text: str) -> list[str]:
    """The names between commas. "Acme, Inc." and "1,000 Islands" are one each."""
    names: list[str] = []
    for part in re.split(r"(?<!\d),|,(?!\d{3})|[，、]", text):
        if names and part.strip() and name_key(f"name {part}") == "name":
            names[-1] += f",{part}"
        elif part.strip():
            names.append(part)
    return names


def read_domain(cell: str, names: Sequence[str], problems: list[str]) -> str:
    """A page about the company on another's site, such as a profile, does not make that site its own."""
    if not (address := HOST.fullmatch(cell.casefold())):
        problems += [f'the domain "{cell}" is ignored: write one, like acme.example'] * bool(cell)
        return ""
    host, path = address[1], address[2] or ""
    if re.match(r"/[^?#]", path) and not any(_is_named_after(host, name) for name in names):
        problems.append(
            f'the address "{cell}" is ignored, because it looks like a page on the site of someone else. '
            f"Give the company's own site or, if it is that, write just {host}"
        )
        return ""
    return host


def _is_named_after(host: str, name: str) -> bool:
    site, words = host.rpartition(".")[0].replace("-", ""), name_key(name).split()
    whole = {"".join(words), "".join(word[0] for word in words)}
    is_label = not whole.isdisjoint([*site.split("."), host.replace(".", "")])
    return is_label or any(word in site for word in ("".join(words), *words) if len(word) > 3)


def read_tier(cell: str, problems: list[str]) -> int:
    if number := re.fullmatch(r"(?:tier|t|p)?[ -]?0?([123])(?:[.,]0+)?(?:e\+0+)?", fold(cell)):
        return int(number[1])
    if tier := {"high": 1, "medium": 2, "low": 3}.get(fold(cell)):
        return tier
    problems.append(f'the tier "{cell}" is not 1, 2 or 3, so 2 is used')
    return 2


def read_addresses(cell: str, problems: list[str]) -> tuple[str, ...]:
    addresses = []
    for part in filter(None, re.split(r"[,;]?[|\s]+|[,;](?=https?://)", cell)):
        if re.match(r"https?://[^/]", part, re.IGNORECASE):
            addresses.append(part)
        elif HOST.fullmatch(part):
            addresses.append(f"https://{part}")
        else:
            shown = re.sub(r"(?<=[^:/])[/?].*|(?<=//)[^/]*@", "…", part)  # the rest may hold a key
            problems.append(f'"{shown}" is ignored: it is not a web address')
    return tuple(dict.fromkeys(addresses))


def read_board(cell: str, problems: list[str]) -> str:
    """A team's own column of this name may count the jobs, which is no mistake."""
    boards = read_addresses(cell, problems) if re.search(r"\.[^\W\d]|://", cell) else ()
    problems += ["only the first job board is read"] * (len(boards) > 1)
    return boards[0] if boards else ""


def read_cik(cell: str, problems: list[str]) -> str:
    if number := re.fullmatch(
        r"(?:cik)?[ :#'-]*0*([1-9]\d{0,9})(?:\.0)?", fold(cell).replace(",", ""), re.ASCII
    ):
        return number[1]
    problems += [f'the cik "{cell}" is ignored: write its number at the SEC, like 1234567'] * bool(cell)
    return ""
