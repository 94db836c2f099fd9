"""Seeded rows and replies, shaped like those of a RAG product."""

import random
from functools import cache

LETTERS = "eeeaaoiitnsrhldcumfpgwybvk"
# Real answers have numbers, Markdown and letters outside ASCII, which take the slower paths.
EXTRAS = (
    "14 days",
    "49,90 TL",
    "$1,250.50",
    "**bold**",
    "[2]",
    "iade süresi",
    "it’s",
    "2026-03-01",
)


@cache
def _words():
    draw = random.Random(0)
    return ["".join(draw.choices(LETTERS, k=draw.randint(2, 9))) for _ in range(5000)]


def prose(seed, characters):
    draw, sentences, length = random.Random(seed), [], 0
    while length < characters:
        sentences.append(" ".join([*draw.choices(_words(), k=11), draw.choice(EXTRAS)]) + ".")
        length += len(sentences[-1]) + 1
    return " ".join(sentences)


def golden_row(row, turns=0):
    later = [prose(f"turn {row} {turn}", 60) for turn in range(turns)]
    return {
        **({"turns": later} if later else {}),
        "id": f"r{row}",
        "input": f"Order {row}: {prose(f'question {row}', 60)}",
        "reference": prose(f"reference {row}", 150),
        "facts": ["a full refund", "printed label|return label"],
        "relevant": [f"doc-{row % 97}", f"doc-{row % 89}"],
        "tags": [f"topic{row % 20}"],
    }


def reply(row, characters, revision=0):
    """A new revision words one answer in twenty anew, and as many get better as worse."""
    changed = revision if row % 20 == 0 else 0
    right = (row // 20 + changed) % 2 or row % 5
    opening = "You get a full refund, with the return label." if right else "You have 90 days."
    return {
        "id": f"r{row}",
        "answer": f"{opening} {prose(f'answer {row} {changed}', characters)}",
        "retrieved": [f"doc-{(row + rank) % 97}" for rank in range(-1, 4)],
        "context": [prose(f"context {row} {rank}", characters) for rank in range(5)],
    }
