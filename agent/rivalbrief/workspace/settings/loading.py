"""Loads the settings. A flag wins over the environment, then come `.env`, `rivalbrief.toml` and defaults."""

import io
import logging
import os
import re
import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args

from dotenv import dotenv_values
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from rivalbrief.domain.errors import InputError
from rivalbrief.files.reading import read_text
from rivalbrief.workspace.settings.schema import Settings

SETTINGS_FILE = "rivalbrief.toml"

VARIABLES = {
    "RIVALBRIEF_MODEL": "model.name",
    "RIVALBRIEF_ANALYST_MODEL": "model.analyst",
    "OPENAI_API_KEY": "model.api_key",
    "OPENAI_BASE_URL": "model.base_url",
    "TAVILY_API_KEY": "sources.tavily.api_key",
    "TAVILY_BASE_URL": "sources.tavily.base_url",
    "RIVALBRIEF_DELIVERY_URLS": "delivery.urls",
    "RIVALBRIEF_ALERT_URLS": "delivery.alert_urls",
    "RIVALBRIEF_WEB_URL": "web.url",
}
"""The setting that each environment variable sets."""
NETWORK_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE")

log = logging.getLogger(__name__)


def read_environment(root: Path) -> dict[str, str]:
    """Return the variables of the workspace's `.env`, overridden by those of the process.

    Its `NETWORK_VARIABLES` are also set for the process, since HTTP clients look for them nowhere else.
    """
    path = root / ".env"
    saved = dotenv_values(stream=io.StringIO(read_text(path)), interpolate=False) if path.is_file() else {}
    for name in VARIABLES:
        if saved.get(name) and not os.environ.get(name, "unset").strip():
            log.warning("%s is empty in the environment, which turns off the one in %s.", name, path)
    for name in NETWORK_VARIABLES:
        value = saved.get(name) or saved.get(name.lower())
        if value and name.lower() not in os.environ:
            os.environ.setdefault(name, value)
    return {name: value for name, value in saved.items() if value is not None} | dict(os.environ)


def load_settings(
    root: Path, environment: Mapping[str, str], model: str | None = None
) -> tuple[Settings, dict[str, str]]:
    """Return the settings, and the origin of each one that is not a default, by dotted key.

    Raises InputError that names the place of every invalid value.
    """
    path = root / SETTINGS_FILE
    return parse_settings(read_text(path) if path.exists() else "", path, environment, model)


def parse_settings(
    text: str, path: Path, environment: Mapping[str, str], model: str | None = None
) -> tuple[Settings, dict[str, str]]:
    """Return what `load_settings` would if the file at `path` held this text."""
    values = _parse(text, path)
    origins = dict.fromkeys(_dotted_keys(values), SETTINGS_FILE)
    for variable, key in VARIABLES.items():
        if value := environment.get(variable, "").strip():
            _put(values, key, value.split() if key.endswith("urls") else value, path)
            origins[key] = variable if variable in os.environ else f"{variable} in .env"
    if model is not None:
        _put(values, "model.name", model, path)
        origins["model.name"] = "--model"
    try:
        return Settings.model_validate(values), origins
    except ValidationError as error:
        messages = [_explain(problem, path, text, origins) for problem in error.errors()]
        raise InputError("\n".join(messages)) from None


def _parse(text: str, path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        remedy = "Put text in straight quotes, and a Windows path in single ones: 'C:\\briefs'."
        raise InputError(f"{path} is not valid TOML: {error}. {remedy}") from None
    if isinstance(version := values.get("format"), int) and version > 1:
        raise InputError(
            f"{path} has format {version}, which is newer than this release. Upgrade rivalbrief."
        )
    if values.pop("workers", None):  # an earlier release's table, which must not stop its workspace
        log.warning("%s: [workers] is ignored, since research runs on this machine. Delete the table.", path)
    return values


def _dotted_keys(table: Mapping[str, Any], prefix: str = "") -> list[str]:
    keys = []
    for key, value in table.items():
        keys += _dotted_keys(value, f"{prefix}{key}.") if isinstance(value, dict) else [prefix + key]
    return keys


def _put(table: dict[str, Any], dotted: str, value: object, path: Path) -> None:
    """Set the value at a dotted key, creating the tables above it."""
    *parents, key = dotted.split(".")
    for parent in parents:
        table = table.setdefault(parent, {})
        if not isinstance(table, dict):
            raise InputError(f"{path}: {parent} is a table. Write [{parent}] with its keys below it.")
    table[key] = value


def _explain(error: ErrorDetails, path: Path, text: str, origins: Mapping[str, str]) -> str:
    """Word a validation error for the user, with the line or the variable that caused it."""
    keys = [part for part in error["loc"] if isinstance(part, str)]
    dotted = ".".join(keys)
    origin = origins.get(dotted, SETTINGS_FILE)
    place = f"{path}{_line_of(keys, text)}" if origin == SETTINGS_FILE else origin
    if error["type"] == "extra_forbidden":
        return f"{place}: unknown key {dotted}. {_suggestion(keys)}"
    if error["type"] == "model_type":
        return f"{place}: {dotted} is a table. Write [{dotted}] with its keys below it."
    problem = error["msg"].removeprefix("Value error, ").replace("valid tuple", 'list, such as ["a", "b"]')
    return ": ".join(filter(None, [place, dotted, problem.rstrip(".")])) + "."


def _line_of(keys: list[str], text: str) -> str:
    """Return ", line N" for the innermost of these nested keys that the text has, or an empty string."""
    position = None
    for key in keys:
        pattern = re.compile(rf"^[^#\n]*?(?<![\w-]){re.escape(key)}[\"']?\s*[=.\]]", re.MULTILINE)
        if found := pattern.search(text, position or 0):
            position = found.start()
    return "" if position is None else ", line " + str(text.count("\n", 0, position) + 1)


def _suggestion(keys: list[str]) -> str:
    """Return a sentence that suggests the known key closest to an unknown one."""
    known = _known_keys(Settings)
    elsewhere = [key for key in known if key.rpartition(".")[2] == keys[-1]]
    close = get_close_matches(".".join(keys), known, n=1, cutoff=0.8) or elsewhere
    close = close or get_close_matches(".".join(keys), known, n=1)
    return f"Did you mean {close[0]}?" if close else "docs/settings.md lists every key."


def _known_keys(section: type[BaseModel], prefix: str = "") -> list[str]:
    keys = []
    for name, field in section.model_fields.items():
        keys.append(prefix + name)
        for kind in (field.annotation, *get_args(field.annotation)):
            if isinstance(kind, type) and issubclass(kind, BaseModel):
                keys += _known_keys(kind, f"{prefix}{name}.")
    return keys
