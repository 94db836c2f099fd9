"""Whether `1.250` and `1,250` are a little over one, or over a thousand."""

import re
from dataclasses import dataclass
from typing import Literal

from evaltasks.common.errors import UserError

Mark = Literal[".", ","]

# A region is listed where it differs from its language.
LOCALES: dict[Mark, str] = {
    ".": "ar bn en fa fil ga he hi ja ko ms mt sw ta te th ur zh de-ch de-li it-ch "
    "es-419 es-do es-gt es-hn es-mx es-ni es-pa es-pe es-pr es-sv es-us",
    ",": "af az be bg bs ca cs da de el es et eu fi fr gl hr hu hy id is it ka kk lt lv mk nb nl "
    "nn no pl pt ro ru sk sl sq sr sv tr uk uz vi",
}
MARK_OF = {name: mark for mark, names in LOCALES.items() for name in names.split()}
# In lower case, since an English text may well name Kadıköy.
TURKISH_WORD = re.compile(r"(?<![^\s(])[a-zçöü]{0,30}[ığş]")
BY_POINT = re.compile(r"(?<![\d.,])\d++(?:\.\d\d?|(?:,\d{3}){2,}|,\d{3}\.\d+)(?![.,]?\d)")
BY_COMMA = re.compile(
    r"(?<![\d.,])\d++(?:,\d\d|,\d(?= ?(?:[%°€]|[kmc]?[glm]\b))|(?:\.\d{3}){2}|\.\d{3},\d+)"
    r"(?![.,]?\d)"
)


@dataclass(frozen=True)
class Notation:
    """How a row's numbers are read."""

    declared: Mark | None = None
    """The decimal mark of the scorer's `locale`, which nothing overrules."""
    question: str = ""
    """Decides where a text has no sign of its own."""

    def mark_in(self, text: str) -> Mark:
        return self.declared or _mark_shown(text) or _mark_shown(self.question) or "."


def decimal_mark(locale: str | None, scorer: str) -> Mark | None:
    """The decimal mark of a locale such as `tr`, `de-CH` or `pt_BR.UTF-8`."""
    if locale is None:
        return None
    language, *rest = re.split(r"[-_.]", str(locale).lower())
    for name in (*(f"{language}-{region}" for region in rest), language):
        if name in MARK_OF:
            return MARK_OF[name]
    raise UserError(
        f"{scorer}: the locale {locale} is not known. "
        'Write "en" for numbers like 1,250.5, or "de" for numbers like 1.250,5'
    )


def _mark_shown(text: str) -> Mark | None:
    if not text.isascii() and TURKISH_WORD.search(text):
        return ","
    if BY_POINT.search(text):
        return "."
    return "," if BY_COMMA.search(text) else None
