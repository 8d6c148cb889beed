"""Writes docs/cli.md, settings.md and formats.md from the code: python -m tests.docs.reference"""

import ast
import dataclasses
import inspect
import json
from datetime import date
from itertools import pairwise
from pathlib import Path
from types import NoneType, UnionType
from typing import Literal, TypeVar, Union, get_args, get_origin

from click.testing import CliRunner
from pydantic import BaseModel

from rivalbrief.cli import COMMANDS, main
from rivalbrief.domain.report import Report
from rivalbrief.report import index, pages, views
from rivalbrief.report.kinds import battlecard, comparison, dossier, recap, weekly
from rivalbrief.report.templates import sample_pages
from rivalbrief.workspace.settings.loading import VARIABLES
from rivalbrief.workspace.settings.schema import Settings

DOCS = Path(__file__).parents[2] / "docs"
NOTICE = "<!-- Generated from the code by: python -m tests.docs.reference -->"
# The function that builds each template's context. The rest of its docstring explains the names.
CONTEXT_BUILDERS = {
    weekly.context: [
        "brief.html",
        "brief.md",
        "brief-sections.md",
        "events.html",
        "coverage.html",
        "prices.html",
    ],
    dossier.context: ["dossier.html", "dossier.md", "dossier-sections.md"],
    recap.context: ["recap.html", "recap.md", "recap-slides.md"],
    battlecard.context: ["battlecard.html", "battlecard.md"],
    comparison.context: ["comparison.html", "comparison.md"],
    pages.history_context: ["history.html"],
    pages.source_context: ["source.html"],
    pages.signpost_context: ["signpost.html"],
    index.index_context: ["index.html"],
    weekly.notes_context: ["notes.md"],
}
PLAIN_TYPES = {
    str: "text",
    int: "number",
    float: "number",
    bool: "true or false",
    date: "date",
    NoneType: "none",
}


def cli():
    parts = [NOTICE, "# Commands", "Results go to stdout, progress and errors to stderr."]
    for words in [[], *([name] for name in COMMANDS)]:
        text = CliRunner().invoke(main, [*words, "--help"], terminal_width=100).output
        parts += [f"## {' '.join(['rivalbrief', *words])}", f"```text\n{text}```"]
    return "\n\n".join(parts) + "\n"


def settings():
    variables = "\n".join(f"| `{name}` | `{key}` |" for name, key in VARIABLES.items())
    parts = [
        NOTICE,
        "# Settings",
        "A flag wins over the environment, that over the workspace's `.env`, that over `rivalbrief.toml`,\n"
        "and that over the default. Every key is optional. An unknown key is an error.",
        f"| Variable | Key |\n|---|---|\n{variables}",
        *tables(Settings, "", ""),
    ]
    return "\n\n".join(parts) + "\n"


def tables(section, name, summary):
    rows, below = [], []
    for key, field in section.model_fields.items():
        kinds = (field.annotation, *get_args(field.annotation))
        inner = next((kind for kind in kinds if isinstance(kind, type) and issubclass(kind, BaseModel)), None)
        path = f"{name}.{key}".lstrip(".")
        if inner:
            path = {tuple: f"[{path}]", dict: f'{path}."NAME"'}.get(get_origin(field.annotation), path)
            below += tables(inner, path, field.description or inner.__doc__)
            continue
        assert field.description, f"{path} has no docstring"
        default = "required" if field.is_required() else field.get_default(call_default_factory=True)
        if default in (None, "", (), {}):
            shown = ""
        else:
            shown = default if field.is_required() else f"`{json.dumps(default)}`"
        choices = [f"`{value}`" for kind in kinds if get_origin(kind) is Literal for value in get_args(kind)]
        unnamed = [choice for choice in choices if choice not in field.description]
        listed = (
            f" One of {', '.join(choices)}." if len(choices) > 1 and unnamed and key != "tier_order" else ""
        )
        rows.append(f"| `{key}` | {shown} | {' '.join(field.description.split())}{listed} |")
    heading = [f"## `[{name}]`", summary] if name else ["## Top level"]
    return [*heading, "\n".join(["| Key | Default | Meaning |", "|---|---|---|", *rows]), *below]


def formats():
    view_classes, stored_classes = [], [Report]
    parts = [
        NOTICE,
        "# Formats",
        "What [templates](templates.md) are given, and what `report.json` holds.",
        "## Template context",
        "Addresses are relative to the page, and empty if there is nothing to link to.",
        "### Templates",
        *template_sections(view_classes),
        "### Template objects",
        *class_sections(view_classes),
        "## report.json",
        "Fields may be added within a format. Dates are written as `2026-03-16`, and none as `null`.",
        "### Report objects",
        *class_sections(stored_classes),
    ]
    return "\n\n".join(parts) + "\n"


def template_sections(classes):
    """List the names that each template is given, with the types that they have in the sample reports."""
    samples = list(sample_pages())
    for builder, templates in CONTEXT_BUILDERS.items():
        contexts = [context for template, context in samples if template in templates]
        yield "#### " + ", ".join(f"`{template}.j2`" for template in templates)
        rows = [
            (name, type_of_values([context[name] for context in contexts], classes)) for name in contexts[0]
        ]
        yield table(["Name", "Type"], rows)
        if explanation := inspect.getdoc(builder).partition("\n\n")[2]:
            yield explanation


def class_sections(classes):
    """Describe each class and its fields. `classes` grows as the fields name further classes."""
    for described in classes:
        rows = [(name, type_name(annotation, classes), text) for name, annotation, text in fields(described)]
        yield f"#### {described.__name__}"
        if described.__doc__:
            yield inspect.cleandoc(described.__doc__)
        yield table(["Field", "Type", "Meaning"], rows)


def fields(described):
    """Return the name, annotation and docstring of each field of a pydantic model or a dataclass."""
    if issubclass(described, BaseModel):
        described.model_rebuild()
        stored = {name: field for name, field in described.model_fields.items() if not field.exclude}
        return [(name, field.annotation, field.description or "") for name, field in stored.items()]
    docstrings = {}
    for statement, following in pairwise(ast.parse(inspect.getsource(described)).body[0].body):
        if isinstance(statement, ast.AnnAssign) and isinstance(following, ast.Expr):
            docstrings[statement.target.id] = following.value.value
    return [
        (field.name, field.type, docstrings.get(field.name, "")) for field in dataclasses.fields(described)
    ]


def type_name(annotation, classes):
    """Put an annotation into words, and add any class that it names to `classes`."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        return ", ".join(f"`{value}`" for value in arguments)
    names = [type_name(argument, classes) for argument in arguments if argument is not ...]
    if origin in (Union, UnionType):
        return " or ".join(dict.fromkeys(names))
    if origin is list or ... in arguments:
        return f"list of {names[0]}"
    if origin is tuple:
        return f"({', '.join(names)})"
    if origin is dict:
        return f"{names[1]} by name"
    if origin:
        return f"{type_name(origin, classes)} of {names[0]}"
    if isinstance(annotation, TypeVar):
        return "items"
    if annotation not in PLAIN_TYPES and annotation not in classes:
        classes.append(annotation)
    return PLAIN_TYPES.get(annotation, annotation.__name__)


def type_of_values(values, classes):
    """Put the type of some values into words, and add any class among them to `classes`."""
    present = [value for value in values if value is not None]
    first = present[0]
    if isinstance(first, list):
        items = [item for value in present for item in value]
        name = f"list of {type_of_values(items, classes)}" if items else "list"
    elif isinstance(first, tuple):
        name = f"({', '.join(type_of_values(column, classes) for column in zip(*present, strict=True))})"
    elif isinstance(first, views.Some):
        name = f"Some of {type_of_values([item for value in present for item in value.shown], classes)}"
    else:
        name = type_name(type(first), classes)
    return name if len(present) == len(values) else f"{name} or none"


def table(header, rows):
    lines = [f"| {' | '.join(header)} |", "|" + "---|" * len(header)]
    for name, *cells in rows:
        lines.append(f"| `{name}` | {' | '.join(' '.join(cell.split()) for cell in cells)} |")
    return "\n".join(lines)


PAGES = {"cli.md": cli, "settings.md": settings, "formats.md": formats}

if __name__ == "__main__":
    for page, write in PAGES.items():
        (DOCS / page).write_text(write(), encoding="utf-8")
