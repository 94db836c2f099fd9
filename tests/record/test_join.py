from evaltasks.record.join import join
from evaltasks.record.part import Part
from evaltasks.record.run import DatasetInfo
from tests.support.runs import make_run


def shard(number, ids):
    run = make_run(m=[1, 0])
    run.rows = {row_id: run.rows[row_id] for row_id in ids}
    run.dataset, run.part = DatasetInfo(), Part("batch", 1, number, 2)
    run.hash_rows()
    return run


def test_shards_of_one_of_inspects_own_datasets_join_to_the_same_dataset():
    joined = join([shard(1, ["r000"]), shard(2, ["r001"])])
    assert (joined.faults, joined.dataset) == ([], shard(1, ["r000", "r001"]).dataset)
