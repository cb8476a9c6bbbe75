from threadpoolctl import threadpool_limits

from study.data.load import load
from study.data.options import DataOptions


def test_resized_faces_do_not_depend_on_the_order_of_sums():
    checksums = set()
    for threads in (1, 2):
        with threadpool_limits(threads):
            checksums.add(load(DataOptions(size=64)).checksum)
    assert len(checksums) == 1
