"""Building markup. Whatever is not already `Html` is text, and is escaped."""

from collections.abc import Iterable
from html import escape

from evaltasks.report.model import Tone


class Html(str):
    """Markup that `tag` made."""


Content = str | Iterable["Content"] | None


def joined(*parts: Content) -> Html:
    return Html("".join(map(_markup, parts)))


def tag(name: str, /, *children: Content, **attributes: str | float | None) -> Html:
    """`class_` gives `class` and `aria_label` gives `aria-label`. None leaves an attribute out."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{_attribute(value)}"'
        for key, value in attributes.items()
        if value is not None
    )
    if name == "input":
        return Html(f"<{name}{written}>")
    return Html(f"<{name}{written}>{joined(*children)}</{name}>")


def badge(word: str, tone: Tone) -> Html:
    """The word carries the meaning."""
    return tag("span", word, class_=f"badge {tone}")


def _markup(content: Content) -> str:
    if isinstance(content, Html):
        return content
    if isinstance(content, str):
        return escape(content, quote=False)
    return joined(*content or ())


def _attribute(value: str | float) -> str:
    return escape(value) if isinstance(value, str) else f"{round(value, 1):g}"
