"""Loads subagent prompts and skills: Markdown with front matter, the team's own over the bundled ones."""

import re
from dataclasses import dataclass
from pathlib import Path

import yaml

from rivalbrief.domain.errors import InputError
from rivalbrief.text.decoding import read_text
from rivalbrief.workspace.folder import Workspace

FRONT_MATTER = re.compile(r"\s*---[ \t]*\r?\n(.*?)^---[ \t]*\r?$(.*)", re.DOTALL | re.MULTILINE)
EXAMPLE = "Begin it with four lines: ---, name: {name}, description: what it is for, ---"


@dataclass(frozen=True)
class Prompt:
    name: str
    description: str
    body: str


def load_subagents(workspace: Workspace) -> dict[str, Prompt]:
    """Every `subagents/<name>.md`, by name."""
    paths = {path.stem: path for path in _entries(workspace, "subagents") if path.is_file()}
    return {name: _load(path, name) for name, path in paths.items()}


def load_skills(workspace: Workspace) -> dict[str, Prompt]:
    """Every `skills/<name>/SKILL.md`, by name."""
    skills = {}
    for folder in _entries(workspace, "skills"):
        if not (folder / "SKILL.md").is_file():
            raise InputError(f"{folder} is not a skill. Save each one as skills/<name>/SKILL.md.")
        skills[folder.name] = _load(folder / "SKILL.md", folder.name)
    return skills


def _entries(workspace: Workspace, kind: str) -> list[Path]:
    """What the layers hold, the bundled entries first so that the team's replace them."""
    return [
        path
        for layer in reversed(workspace.layers(kind))
        for path in sorted(layer.iterdir())
        if not path.name.startswith(".") and path.stem.casefold() not in ("readme", "thumbs", "desktop")
    ]


def _load(path: Path, name: str) -> Prompt:
    remedy = EXAMPLE.format(name=name)
    if not (parts := FRONT_MATTER.match(read_text(path))):
        raise InputError(f"{path}, line 1: the front matter is missing. {remedy}")
    try:
        front = yaml.safe_load(parts[1])
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        line = mark.line + 2 if mark else 2
        raise InputError(
            f"{path}, line {line}: not valid YAML. Put a value with a colon in quotes."
        ) from None
    if not isinstance(front, dict) or front.get("name") != name or not front.get("description"):
        raise InputError(f"{path}, line 2: it needs the name {name} and a description. {remedy}")
    if not (body := parts[2].strip()):
        raise InputError(f"{path} has no instructions. Write them below the front matter.")
    return Prompt(name, str(front["description"]).strip(), body)
