"""The team's templates over the bundled ones, sandboxed and strict."""

from jinja2 import FileSystemLoader, StrictUndefined
from jinja2.sandbox import ImmutableSandboxedEnvironment

from rivalbrief.workspace.folder import Workspace


class Templates:
    def __init__(self, workspace: Workspace) -> None:
        loader = FileSystemLoader(workspace.layers("templates"))
        self._jinja = ImmutableSandboxedEnvironment(loader=loader, undefined=StrictUndefined, autoescape=True)

    def render(self, name: str, **context: object) -> str:
        return self._jinja.get_template(f"{name}.j2").render(context)

    def check(self) -> None:
        for name in self._jinja.list_templates(["j2"]):
            self._jinja.get_template(name)
