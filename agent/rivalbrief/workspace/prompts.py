"""Loads subagent prompts and skills from Markdown files. The team's own replace the bundled ones."""

import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import yaml

from rivalbrief.domain.errors import InputError
from rivalbrief.files.reading import read_text
from rivalbrief.workspace.folder import Workspace

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\r?\n(.*?)^---[ \t]*\r?$(.*)", re.DOTALL | re.MULTILINE)
_REMEDY = "Begin it with four lines: ---, name: {name}, description: what it is for, ---"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Prompt:
    """A subagent's prompt or a skill: the name and description of its front matter, and its instructions."""

    name: str
    description: str
    body: str
    files: Mapping[str, str] = field(default_factory=dict)
    """A skill's text files, `SKILL.md` included, by their path in its folder."""


def load_subagents(workspace: Workspace) -> dict[str, Prompt]:
    """Load every `subagents/<name>.md`, by name. The advisor's instructions are appended to the editor's."""
    paths = {path.stem: path for path in _entries(workspace, "subagents") if path.is_file()}
    prompts = {name: _load(path, name) for name, path in paths.items()}
    # The "so what for us" part of the editor's prompt has its own file, so that a team can replace it alone.
    editor, advisor = prompts["editor"], prompts["advisor"]
    return prompts | {"editor": replace(editor, body=f"{editor.body}\n{advisor.body}")}


def load_skills(workspace: Workspace) -> dict[str, Prompt]:
    """Load every `skills/<name>/SKILL.md` with the other files of its folder, by name."""
    skills = {}
    for folder in _entries(workspace, "skills"):
        if not (folder / "SKILL.md").is_file():
            raise InputError(f"{folder} is not a skill. Save each one as skills/<name>/SKILL.md.")
        skills[folder.name] = replace(_load(folder / "SKILL.md", folder.name), files=_skill_files(folder))
    return skills


def _skill_files(skill: Path) -> dict[str, str]:
    """Read a skill's text files. A link out of its folder is not followed, since it might lead to `.env`."""
    files = {"SKILL.md": read_text(skill / "SKILL.md").lstrip()}
    for path in sorted(skill.rglob("*")):
        name = path.relative_to(skill).as_posix()
        if name in files or not path.is_file() or "/." in f"/{name}":
            continue
        try:
            if not path.resolve().is_relative_to(skill.resolve()):
                raise InputError(f"{path} links outside the skill's folder. Copy the file there.")
            files[name] = read_text(path)
        except InputError as error:
            log.warning("The agent cannot read a skill's file: %s", error)
    return files


def _entries(workspace: Workspace, kind: str) -> list[Path]:
    """List the bundled subagents or skills and then the team's, which so replace those of the same name."""
    return [
        path
        for layer in reversed(workspace.layers(kind))
        for path in sorted(layer.iterdir())
        if not path.name.startswith(".") and path.stem.casefold() not in ("readme", "thumbs", "desktop")
    ]


def _load(path: Path, name: str) -> Prompt:
    remedy = _REMEDY.format(name=name)
    if not (parts := _FRONT_MATTER.match(read_text(path))):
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
