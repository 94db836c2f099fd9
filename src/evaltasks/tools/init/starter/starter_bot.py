"""A stand-in for your system: the help desk of a bicycle hire, with no model behind it."""

import re

# To see the gate block a change, set this to 1 and run: evaltasks run
SENTENCES = 2

HELP = {
    "cost price pay much": "Prices include a lock. A bike costs 4 euros an hour, or 18 a day.",
    "open close hours": "We are open all week. The desk opens at 8 and closes at 20.",
    "deposit": "We take a deposit by card. It is 50 euros, released within 3 days.",
    "helmet helmets": "We advise a helmet. You can borrow one for free.",
    "cancel refund": "You can cancel online. It is free until 24 hours before the start.",
    "puncture flat tyre": "Please don't ride on. We bring another bike within 45 minutes.",
}


def answer(question: str) -> str:
    words = set(re.findall(r"\w+", question.lower()))
    topic = max(HELP, key=lambda keywords: len(words & set(keywords.split())))
    if words.isdisjoint(topic.split()):
        return "I don't know. Please ask at the desk."
    return " ".join(re.split(r"(?<=\.) ", HELP[topic])[:SENTENCES])
