"""Every option, once: type, range, default and help text; and the ways that users give them."""

from tdgui.settings.model import Settings
from tdgui.settings.sources import Source, resolve

__all__ = ["Settings", "Source", "resolve"]
