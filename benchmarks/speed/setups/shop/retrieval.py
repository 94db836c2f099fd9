import json
import re
from pathlib import Path

ARTICLES = json.loads(Path(__file__).with_name("articles.json").read_text())


def articles_for(question):
    return [ARTICLES[int(re.search(r"\d+", question)[0])]]


def prompt_for(question):
    (article,) = articles_for(question)
    return f"Answer the customer from this article.\n\n{article}\n\n{question}"
