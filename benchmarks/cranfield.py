"""python -m benchmarks.cranfield DATA

Cleverdon's Cranfield collection through `inspect eval`: BM25 is the baseline, a second run of it
must pass, and BM25 on the titles alone must be blocked. DATA holds the folder cranfield/.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.trec_eval import read_qrels
from evaltasks.common.files.jsonl import read_jsonl
from tests.support.project import Project

SYSTEM = """
import json
import threading

import bm25s
import Stemmer

with open({corpus!r}, encoding="utf-8") as file:
    DOCUMENTS = [json.loads(line) for line in file]
STEMMER, ONE_AT_A_TIME = Stemmer.Stemmer("english"), threading.Lock()


def terms(texts):
    return bm25s.tokenize(texts, stopwords="en", stemmer=STEMMER, show_progress=False)


INDEX = bm25s.BM25()
INDEX.index(terms([" ".join(d[f] for f in {fields!r}) for d in DOCUMENTS]), show_progress=False)


def search(query):
    with ONE_AT_A_TIME:
        found, _ = INDEX.retrieve(terms([query]), k=10, show_progress=False)
    return dict(retrieved=[DOCUMENTS[place]["id"] for place in found[0]])
"""
# What each system indexes, its nDCG@10 as measured outside evaltasks, and the gate's exit code.
RUNS = [(["title", "text"], 0.373, 0), (["title"], 0.314, 1)]


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    folder = (parser.parse_args().data / "cranfield").resolve()
    qrels = read_qrels(folder / "qrels.txt")
    rows = [
        {"id": query["id"], "input": query["text"], "expected": {"relevant": qrels[query["id"]]}}
        for _, query in read_jsonl(folder / "queries.jsonl")
    ]
    missed = False
    with tempfile.TemporaryDirectory() as root:
        project = Project(root)
        project.write_jsonl("rows.jsonl", rows)
        project.task("ndcg(10), recall(10), mrr()", 'python_system("bm25:search")')
        for number, (fields, known, code) in enumerate(RUNS):
            corpus = str(folder / "corpus.jsonl")
            project.write("bm25.py", SYSTEM.format(corpus=corpus, fields=fields))
            if number == 0:
                project.take_baseline()
            project.inspect_eval().expect(0)
            done = project.evaltasks("gate", "--json", "gate.json")
            metrics = project.read_json("gate.json")["tasks"][0]["metrics"]
            ndcg = next(one["candidate"] for one in metrics if one["name"] == "ndcg@10")
            print(f"BM25 on {' and '.join(fields)}: nDCG@10 {ndcg:.3f}, known to be {known}")
            print(done.out)
            missed |= done.code != code or abs(ndcg - known) > 0.001
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
