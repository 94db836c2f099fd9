"""Other people's text in GitHub's Markdown: it notifies nobody and fetches nothing."""

import re
from collections.abc import Iterable, Sequence
from html import escape

from evaltasks.common.wording import one_line

# GitHub finds mentions, references, addresses and emoji after it has removed the backslashes, so
# only a code span keeps such a word as it is.
ACTED_ON = re.compile(r"@|#\d|://|www\.|\bgh-\d|:[\w+-]+:", re.IGNORECASE)
# Two dollar signs make a formula, unless a digit follows the second, as it does in a price.
FORMULA = re.compile(r"\$.*\$(?!\d)")
PUNCTUATED = re.compile(r"""([("']*)(.+?)([,.;:?!)"']*)$""")
WORD = re.compile(r"[^ |`]+")
MARKUP = re.compile(r"[\\*\[\]<>&~#]|(?<![^\W_])_|_(?![^\W_])")
OPENS_A_BLOCK = re.compile(r"^(\d+(?=[.)]( |$))|(?=[-+=:](?![\w$])))")
SPLITTERS = re.compile(r"([|`])")
ENTITIES = {"|": "&#124;", "`": "&#96;"}


def text(raw: str, width: int = 1000) -> str:
    """One line of at most `width` characters that reads as `raw` does, also in a table's cell."""
    line = one_line(raw, width)
    formula = FORMULA.search(line)

    def inert(word: re.Match[str]) -> str:
        if ACTED_ON.search(word[0]) or (formula and "$" in word[0]):
            return PUNCTUATED.sub(r"\1`\2`\3", word[0])
        return MARKUP.sub(r"\\\g<0>", word[0])

    parts = (ENTITIES.get(part) or WORD.sub(inert, part) for part in SPLITTERS.split(line))
    return OPENS_A_BLOCK.sub(r"\g<1>\\", "".join(parts))


def tag_text(raw: str) -> str:
    """The same for the inside of an HTML block, where Markdown is not read."""
    line = one_line(raw, 200)
    return (
        f"<code>{escape(line)}</code>"
        if ACTED_ON.search(line) or FORMULA.search(line)
        else escape(line)
    )


def bullets(sentences: Iterable[str]) -> str:
    return "\n".join(f"- {text(sentence)}" for sentence in sentences)


def table(rows: Sequence[Sequence[str]], align: str = "", lined_up: bool = False) -> str:
    """The first row is the heading. Cells are plain text; `align` has a `<` or `>` a column.

    A table that is `lined_up` is longer, and reads well in a terminal too.
    """
    cells = [[cell if cell == "-" else text(cell) for cell in row] for row in rows]
    widths = [max(3, *map(len, column)) * lined_up for column in zip(*cells, strict=True)]
    sides = list(zip(align.ljust(len(widths), "<"), widths, strict=True))
    rule = [f"{':':-{side}{width or 3}}" for side, width in sides]
    forms = [f"{side}{width or ''}" for side, width in sides]
    lines = (
        " | ".join(map(format, row, forms, strict=False)) for row in (cells[0], rule, *cells[1:])
    )
    return "\n".join(f"| {line} |" for line in lines)
