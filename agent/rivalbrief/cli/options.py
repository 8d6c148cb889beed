"""Options that several commands share."""

from datetime import date
from pathlib import Path

import click


class Day(click.ParamType[date]):
    name = "DATE"

    def convert(self, value: object, param: click.Parameter | None, ctx: click.Context | None) -> date:
        try:
            return date.fromisoformat(str(value))
        except ValueError:
            self.fail(f"{value!r} is not a date. Write it like 2026-03-16.", param, ctx)


workspace_option = click.option(
    "-w",
    "--workspace",
    "folder",
    type=click.Path(path_type=Path),
    default=".",
    metavar="DIR",
    help="The workspace. By default the current folder.",
)
as_of_option = click.option(
    "--as-of", type=Day(), help="As at the start of this day: nothing published on or after it is visible."
)
audience_option = click.option(
    "--audience",
    type=click.Choice(["internal", "external"]),
    default="internal",
    help="With external, everything under a folder named internal/ is hidden.",
)
model_option = click.option("--model", metavar="NAME", help="The chat model, in place of RIVALBRIEF_MODEL.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
