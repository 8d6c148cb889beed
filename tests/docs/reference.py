"""Writes docs/cli.md and docs/settings.md from the code: python -m tests.docs.reference"""

import json
from pathlib import Path
from typing import Literal, get_args, get_origin

from click.testing import CliRunner
from pydantic import BaseModel

from rivalbrief.cli import COMMANDS, main
from rivalbrief.workspace.settings.loading import VARIABLES
from rivalbrief.workspace.settings.schema import Settings

DOCS = Path(__file__).parents[2] / "docs"
NOTICE = "<!-- Generated from the code by: python -m tests.docs.reference -->"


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
        shown = (
            ""
            if default in (None, "", (), {})
            else default
            if field.is_required()
            else f"`{json.dumps(default)}`"
        )
        choices = [f"`{each}`" for kind in kinds if get_origin(kind) is Literal for each in get_args(kind)]
        unnamed = [each for each in choices if each not in field.description]
        listed = (
            f" One of {', '.join(choices)}." if len(choices) > 1 and unnamed and key != "tier_order" else ""
        )
        rows.append(f"| `{key}` | {shown} | {' '.join(field.description.split())}{listed} |")
    heading = [f"## `[{name}]`", summary] if name else ["## Top level"]
    return [*heading, "\n".join(["| Key | Default | Meaning |", "|---|---|---|", *rows]), *below]


PAGES = {"cli.md": cli, "settings.md": settings}

if __name__ == "__main__":
    for page, write in PAGES.items():
        (DOCS / page).write_text(write(), encoding="utf-8")
