"""Settings that describe our own company."""

from rivalbrief.workspace.settings.section import Section


class CompanySettings(Section):
    """Our own company. With a model and a profile, top moves get a "so what for us"."""

    name: str = ""
    """Shown at the top of the brief."""
    profile: str = ""
    """What we sell, to whom and at what price, in a few sentences."""
    priorities: tuple[str, ...] = ()
    """Topics that matter to us, such as `["EV charging", "pricing"]`. Stories on them rank higher."""
