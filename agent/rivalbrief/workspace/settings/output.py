"""Settings for where briefs go."""

from rivalbrief.workspace.settings.section import Section


class OutputSettings(Section):
    """Where briefs go."""

    folder: str = "reports"
    """A path in the workspace, or an absolute one such as a shared drive."""
    url: str = ""
    """The address at which readers open that folder, for links in notifications."""
