import numpy as np
from threadpoolctl import threadpool_limits

from study.data.load import load
from study.data.options import DataOptions


def test_resized_faces_do_not_depend_on_the_order_of_sums():
    checksums = set()
    for threads in (1, 2):
        with threadpool_limits(threads):
            checksums.add(load(DataOptions(size=64)).checksum)
    assert len(checksums) == 1


def test_the_checksum_sees_a_change_that_shrinking_hides(tmp_path):
    stills, loaded = np.full((4, 64, 64), 100, np.uint8), []
    for value in (100, 101):
        stills[0, 5, 5] = value
        np.savez(tmp_path / "faces.npz", faces=stills, labels=[1, 1, 2, 2])
        loaded.append(load(DataOptions(path=tmp_path / "faces.npz", size=8)))
    assert np.array_equal(loaded[0].pixels, loaded[1].pixels)
    assert loaded[0].checksum != loaded[1].checksum
