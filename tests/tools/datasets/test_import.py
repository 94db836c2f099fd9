import pytest


def written(project):
    return [(row["input"], row.get("expected")) for row in project.read_jsonl("out.jsonl")]


def test_a_row_that_cannot_come_is_listed_and_a_repeat_is_kept(project, dataset):
    rows = [{"input": "a", "ideal": ["1", "one"]}, {"scenario": "chat"}, {"input": "a"}]
    project.write_jsonl("in.jsonl", rows)
    dataset("import", "in.jsonl", "out.jsonl").expect(0, "the whole row", "(line 2)", "(line 3)")
    assert written(project) == [("a", {"reference": ["1", "one"]}), ("a", None)]


def test_beir(project, dataset):
    queries = [{"_id": "q1", "text": "tea"}, {"_id": "q2", "text": "for training"}]
    project.write_jsonl("beir/queries.jsonl", queries)
    project.write("beir/qrels/test.tsv", "query-id\tcorpus-id\tscore\nq1\tdoc 1\t2\nq9\td\t1\n")
    project.write("beir/qrels/train.tsv", "q2\td\t1\n")
    dataset("import", "beir", "out.jsonl").expect(0, "train.tsv", "no judgements", "query q9")
    assert written(project) == [("tea", {"relevant": {"doc 1": 2}})]


@pytest.mark.parametrize(
    "topics",
    [
        "<top>\n<num> Number: 051\n<title> Topic: tea\n& ink\n\n<desc> Description:\nMore\n</top>",
        '<topics><topic number="51"><query>tea &amp; ink</query></topic></topics>',
        "51\ttea & ink\r\n",
    ],
)
def test_trec(project, dataset, topics):
    project.write("topics", topics)
    project.write("qrels", "51 0 a 2\n51  Q0  b  0\n")
    dataset("import", "topics", "out.jsonl", "--qrels", "qrels").expect(0)
    assert written(project) == [("tea & ink", {"relevant": {"a": 2}})]
    project.write("qrels", "51 0 a 2\n51 Q0 a 1 0.3 run\n")
    dataset("import", "topics", "b.jsonl", "--qrels", "qrels").expect(2, "qrels, line 2: should be")


def test_a_column_that_may_hold_the_references_is_named(project, dataset):
    project.write("in.csv", "question,topic,Doğru Cevap\nTea?,menu,Yes.\nInk?,menu,No.\n")
    dataset("import", "in.csv", "out.jsonl").expect(0, 'fields={"reference": "Doğru Cevap"}')
    dataset("check", "in.csv").expect(0, "If the column Doğru Cevap holds it")
    project.quiz(1).write("rows.jsonl", project.read("out.jsonl"))
    project.write("shop.py", "def answer(question):\n    return 'Yes.'")
    project.evaltasks("run").expect(2, "No metric scored any row", "Doğru Cevap")
