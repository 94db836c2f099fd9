"""The files that `gate` and `run` write. A new one is a module with `render`, and a line here."""

FORMATS = {
    "json": ("gate.json_report", "Write the result as JSON."),
    "markdown": ("gate.comment", "Write the result as Markdown."),
    "junit": ("gate.junit", "Write the result as JUnit XML."),
    "html": ("gate.page", "Write one self-contained page, with the rows side by side."),
}
"""Each option's module and help. A module loads only when it is asked for."""
