"""A workspace: one team's folder, with its settings read."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Self

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.scope import digest
from rivalbrief.files.reading import named_encoding
from rivalbrief.workspace import bundled
from rivalbrief.workspace.settings.loading import load_settings, read_environment
from rivalbrief.workspace.settings.schema import Settings
from rivalbrief.workspace.watchlist import Watchlist, load_watchlist

SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)S?$")
URL_PASSWORD = re.compile(r"(?<=://)[^/\s@]+(?=@)")
URL_SECRET = re.compile(r"([?&][\w-]*(?:key|token|secret|signature)=)[^&\s]+", re.IGNORECASE)
SHORTEST_SECRET = 6  # local servers take keys such as "none", which must not be cut out of messages
TELLING_PART = 16  # characters at the start of a key


@dataclass(frozen=True)
class Workspace:
    root: Path
    settings: Settings
    origins: Mapping[str, str] = field(default_factory=dict)
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)

    @classmethod
    def open(cls, root: str | PathLike[str], model: str | None = None) -> Self:
        root = Path(root).expanduser().resolve()
        if not root.is_dir():
            raise InputError(f"{root} is not a folder. Make a workspace with: rivalbrief init {root}")
        environment = read_environment(root)
        settings, origins = load_settings(root, environment, model)
        return cls(root, settings, origins, environment)

    def without_model(self) -> Self:
        """The same workspace for work that needs no chat model, nor its key."""
        model = self.settings.model.model_copy(update={"name": ""})
        return replace(self, settings=self.settings.model_copy(update={"model": model}))

    @property
    def news(self) -> Path:
        return self.root / "data" / "news"

    @property
    def market(self) -> Path:
        return self.root / "data" / "market"

    @property
    def notes(self) -> Path:
        return self.root / "notes"

    @property
    def output(self) -> Path:
        return self.root / Path(self.settings.output.folder).expanduser()

    @property
    def state(self) -> Path:
        """What cannot be rebuilt. Every file here has a format version."""
        return self.root / ".rivalbrief"

    @property
    def cache(self) -> Path:
        """What may be deleted between runs."""
        return self.state / "cache"

    def watchlist(self) -> Watchlist:
        return load_watchlist(self.root, self.settings.encodings)

    def encoding(self, name: str) -> str | None:
        """The encoding that the settings name for a path in the workspace."""
        return named_encoding(self.settings.encodings, name)

    def layers(self, name: str) -> list[Path]:
        """The folders that hold templates, subagents or skills: the team's own, then the bundled one."""
        return [folder for folder in (self.root / name, bundled(name)) if folder.is_dir()]

    def origin(self, key: str) -> str:
        """Where a setting such as `model.base_url` came from."""
        return self.origins.get(key, "the default")

    def redact(self, text: str) -> str:
        """The text without any key or password, fit for a report, a log or an error."""
        for secret in self._secrets:
            text = text.replace(secret, "***")
            if len(secret) > TELLING_PART and "://" not in secret:  # a message may have cut it short
                text = re.sub(rf"{re.escape(secret[:TELLING_PART])}[\w*.-]*", "***", text)
        return URL_SECRET.sub(r"\1***", URL_PASSWORD.sub("***", text))

    def address_key(self, address: str) -> str:
        """Stands for an address in the names of stored files, which must outlive a change of its key."""
        return digest(self.redact(address))[:8]

    @cached_property
    def _secrets(self) -> list[str]:
        settings = self.settings
        keys = [settings.model.api_key, settings.sources.tavily.api_key, settings.embeddings.api_key]
        keys += [*settings.delivery.urls, *settings.delivery.alert_urls]
        secrets = {key.get_secret_value() for key in keys if key}
        secrets |= {value for name, value in self.environment.items() if SECRET_NAME.search(name)}
        return sorted((each for each in secrets if len(each) >= SHORTEST_SECRET), key=len, reverse=True)
