"""All that kbgen takes from MkDocs and Material. No other module imports either.

They build the base's own pages and the HTML around every page, and hand both over as a `Frame`.
assets/material.css holds the styles that depend on Material's.
"""

from kbgen.site.plugin.events import KbgenPlugin

__all__ = ["KbgenPlugin"]
