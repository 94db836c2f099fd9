"""Marks that cite a source, also where a page's markup was stripped and left them glued on."""

import re

CITATION = re.compile(
    r"\[\^?\d{1,2}(?:\^?\]|(?:[,–-] ?\d{1,2}){1,9}\])|【[^】]{1,40}】|[⁰¹²³⁴-⁹]+(?![\w⁄])"
)
NOTES = r"(?=[1-9])1?2?3?4?5?"  # sources are cited in rising order
SENTENCE_END = r"(?=[.,;](?!\d)|$)"
AFTER_A_WORD = re.compile(rf"(?=[1-5])(?<=[a-z]{{3}}){NOTES}{SENTENCE_END}")
MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\.?"
YEAR = r"(?:1\d|20)\d\d"
BEFORE_A_YEAR = rf"{MONTH} (?:\d\d?\w{{0,2}},? )?|\b(?:[Ii]n|since|until|during|{YEAR} to) ?"
ROUND_AMOUNT = r"(?<![\d.,])\d{1,3}(?:,\d{3})++(?<=00)"
AFTER_A_NUMBER = re.compile(rf"((?:{BEFORE_A_YEAR}){YEAR}|{ROUND_AMOUNT}){NOTES}{SENTENCE_END}")
LONG_NUMBER = re.compile(r"\d\d\d\d[1-5]|,\d00[1-5]")
# "sung byNorah Jones in1978", but not iPhone, McDonald or mp3.
LOST_SPACE = re.compile(
    r"\b(?:[a-z]{2,30}+|The)(?=[A-Z][A-Za-z]|\d{4})|\b(?:of|in|is|has|was|the)(?=\d)"
)


def without_footnotes(text: str) -> str:
    """`opened in 19781.` becomes `opened in 1978.`, and `[2]` goes."""
    text = AFTER_A_WORD.sub("", CITATION.sub(" ", text))
    return AFTER_A_NUMBER.sub(r"\1", text) if LONG_NUMBER.search(text) else text


def without_markup_damage(text: str) -> str:
    """Also puts back the spaces that stood around links and bold words."""
    return without_footnotes(LOST_SPACE.sub(r"\g<0> ", text))
