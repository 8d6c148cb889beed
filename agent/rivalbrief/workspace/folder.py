"""The workspace: one team's folder, with its settings, its paths and the redaction of its secrets."""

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

_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)S?$")
_URL_PASSWORD = re.compile(r"(?<=://)[^/\s@]+(?=@)")
_URL_SECRET = re.compile(r"([?&][\w-]*(?:key|token|secret|signature)=)[^&\s]+", re.IGNORECASE)
_SHORTEST_SECRET = 6  # local servers take keys such as "none", which must not be cut out of messages
_SECRET_PREFIX = 16  # this many characters at the start of a key are enough to recognise it


@dataclass(frozen=True)
class Workspace:
    """One team's folder, with its settings loaded."""

    root: Path
    settings: Settings
    origins: Mapping[str, str] = field(default_factory=dict)
    """Where each setting that is not a default came from, by dotted key."""
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)

    @classmethod
    def open(cls, root: str | PathLike[str], model: str | None = None) -> Self:
        """Load the workspace in a folder. `model` overrides `model.name`. Raises InputError."""
        root = Path(root).expanduser().resolve()
        if not root.is_dir():
            raise InputError(f"{root} is not a folder. Make a workspace with: rivalbrief init {root}")
        environment = read_environment(root)
        settings, origins = load_settings(root, environment, model)
        return cls(root, settings, origins, environment)

    def without_model(self) -> Self:
        """Return a copy with no chat model set, for work that needs neither the model nor its key."""
        model = self.settings.model.model_copy(update={"name": ""})
        return replace(self, settings=self.settings.model_copy(update={"model": model}))

    @property
    def news(self) -> Path:
        """The folder of news files."""
        return self.root / "data" / "news"

    @property
    def market(self) -> Path:
        """The folder of market exports."""
        return self.root / "data" / "market"

    @property
    def notes(self) -> Path:
        """The folder of the team's notes."""
        return self.root / "notes"

    @property
    def output(self) -> Path:
        """The output folder, in which reports are published."""
        return self.root / Path(self.settings.output.folder).expanduser()

    @property
    def state(self) -> Path:
        """The folder of stored data that cannot be rebuilt. Every file in it has a format version."""
        return self.root / ".rivalbrief"

    @property
    def cache(self) -> Path:
        """The folder of data that may be deleted between runs."""
        return self.state / "cache"

    def watchlist(self) -> Watchlist:
        """Read the watchlist from its file. Raises InputError."""
        return load_watchlist(self.root, self.settings.encodings)

    def encoding(self, name: str) -> str | None:
        """Return the encoding that the settings give for a path in the workspace, if any."""
        return named_encoding(self.settings.encodings, name)

    def layers(self, name: str) -> list[Path]:
        """Return the folders that hold templates, subagents or skills: the team's, then the bundled one."""
        return [folder for folder in (self.root / name, bundled(name)) if folder.is_dir()]

    def origin(self, key: str) -> str:
        """Return where a setting such as `model.base_url` came from, in words."""
        return self.origins.get(key, "the default")

    def redact(self, text: str) -> str:
        """Return the text with every key and password replaced by `***`, for a report, a log or an error."""
        for secret in self._secrets:
            text = text.replace(secret, "***")
            if len(secret) > _SECRET_PREFIX and "://" not in secret:  # a message may have cut it short
                text = re.sub(rf"{re.escape(secret[:_SECRET_PREFIX])}[\w*.-]*", "***", text)
        return _URL_SECRET.sub(r"\1***", _URL_PASSWORD.sub("***", text))

    def address_key(self, address: str) -> str:
        """Return a short hash of an address for use in file names. It ignores any key in the address."""
        return digest(self.redact(address))[:8]

    @cached_property
    def _secrets(self) -> list[str]:
        settings = self.settings
        keys = [settings.model.api_key, settings.sources.tavily.api_key, settings.embeddings.api_key]
        keys += [*settings.delivery.urls, *settings.delivery.alert_urls]
        secrets = {key.get_secret_value() for key in keys if key}
        secrets.update(*(table.addresses(self.environment) for table in settings.subscriptions))
        secrets |= {value for name, value in self.environment.items() if _SECRET_NAME.search(name)}
        return sorted(
            (secret for secret in secrets if len(secret) >= _SHORTEST_SECRET), key=len, reverse=True
        )
