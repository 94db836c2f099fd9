"""The passages of a folder of documents, or of a corpus file."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from evaltasks.common.errors import UserError
from evaltasks.common.files.grid import name_key
from evaltasks.common.files.text import read_text
from evaltasks.dataset.formats import read_records
from evaltasks.tools.datasets.related_files import DOCUMENT_IDS

TEXT_SUFFIXES = (".md", ".markdown", ".mdx", ".txt", ".rst")
TEXT_FIELDS = ("text", "content", "contents", "page_content", "body", "passage", "document")
SHORTEST, LONGEST = 15, 1500
"""Characters in a passage."""
STEM = 5
FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
HEADING = re.compile(r"#{1,6} +(.*)\n*")


@dataclass(frozen=True)
class Passage:
    document: str
    """Its id in a corpus, or its file's path in the folder."""
    title: str
    text: str

    @property
    def for_a_writer(self) -> str:
        """With its heading only where the text does not name the subject itself.

        A model echoes a heading in its question, which any search then finds too easily.
        """
        stems = (word[:STEM] for word in re.findall(r"\w{4,}", self.title.casefold()))
        named = any(stem in self.text.casefold() for stem in stems)
        return self.text if named else f"{self.title}\n{self.text}".strip()


def read_passages(source: Path) -> list[Passage]:
    """In the order of the documents. A long one gives several."""
    if not source.exists():
        raise UserError("no such file or folder", source)
    passages = [one for document in _documents(source) for one in _split(document)]
    if not passages:
        kinds = ", ".join(TEXT_SUFFIXES)
        raise UserError(
            f"it has no text to ask about. Name a corpus, or a folder of {kinds}", source
        )
    return passages


def _documents(source: Path) -> Iterator[Passage]:
    if source.is_file() and source.suffix.lower() not in TEXT_SUFFIXES:
        yield from _corpus(source)
        return
    folder = source if source.is_dir() else source.parent
    for path in sorted(source.rglob("*")) if source.is_dir() else [source]:
        name = path.relative_to(folder)
        hidden = any(part.startswith(".") for part in name.parts)
        if path.suffix.lower() in TEXT_SUFFIXES and path.is_file() and not hidden:
            yield Passage(name.as_posix(), "", FRONT_MATTER.sub("", read_text(path)))


def _corpus(path: Path) -> Iterator[Passage]:
    for place, record in read_records(path, (*DOCUMENT_IDS, *TEXT_FIELDS)):
        given = {name_key(key): str(value) for key, value in record.items() if value is not None}
        found = [
            next((given[key] for key in map(name_key, names) if key in given), None)
            for names in (DOCUMENT_IDS, TEXT_FIELDS)
        ]
        if found[0] is not None and found[1] is not None:
            yield Passage(found[0].strip(), given.get("title", ""), found[1])
        elif given:
            raise UserError(f"{'id' if found[0] is None else 'text'}: missing", path, place)


def _split(document: Passage) -> Iterator[Passage]:
    """At each heading, and between paragraphs where a section is long."""
    title, texts = document.title, [""]
    sections = [(title, texts)]
    for block in re.split(r"\n\s*\n|\n(?=#{1,6} )", document.text.strip()):
        if heading := HEADING.match(block):
            texts, block = [""], block[heading.end() :]
            sections.append((heading[1].strip(), texts))
        for part in textwrap.wrap(block, LONGEST) if len(block) > LONGEST else [block]:
            if len(texts[-1]) + len(part) > LONGEST:
                texts.append("")
            texts[-1] = f"{texts[-1]}\n\n{part}".strip()
    for title, texts in sections:
        yield from (Passage(document.document, title, t) for t in texts if len(t) >= SHORTEST)
