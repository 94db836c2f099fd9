"""A stand-in for your system: the help desk of a bicycle hire. It needs no model."""

import re

# To see the gate block a change, set this to 1 and run: evaltasks run
SENTENCES = 2

# Name a model of OpenAI, or of the server at OPENAI_BASE_URL, to have it word the answers.
# The baseline keeps its replies, so a later run pays only for the requests that changed.
MODEL = ""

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
    found = " ".join(re.split(r"(?<=\.) ", HELP[topic])[:SENTENCES])
    return reworded(question, found) if MODEL else found


def reworded(question: str, found: str) -> str:
    from openai import OpenAI

    prompt = f"Answer the customer from this text alone: {found}\n\nThe customer asks: {question}"
    reply = OpenAI().chat.completions.create(
        model=MODEL, messages=[{"role": "user", "content": prompt}]
    )
    return reply.choices[0].message.content or ""
