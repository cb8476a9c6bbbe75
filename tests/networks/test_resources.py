"""With Ray's logical GPUs, which are scheduled like real ones."""

import numpy as np
import pytest

import study
from study import Resources
from study.execution.ray_node import NodeSettings
from study.execution.ray_session import own_head
from tests.stock_ray import scaling_cluster
from tests.user import INLINE, fsr


def options(diary, *more):
    return ["small.yaml", "method.name=learners:Hungry", f"method.diary={diary}", *more]


def test_a_task_reserves_what_its_most_demanding_part_needs():
    assert Resources.largest([Resources(2), Resources(gpus=0.5, memory=1)]) == Resources(2, 0.5, 1)


@pytest.mark.parametrize("amounts", [{"cpus": 0}, {"gpus": -1}, {"gpus": 1.5}, {"memory": float("nan")}])
def test_amounts_that_ray_cannot_schedule_are_refused(amounts):
    with pytest.raises(ValueError, match="Resources"):
        Resources(**amounts)


def test_without_ray_this_machine_must_meet_the_demand(home, diary):
    with pytest.raises(
        study.InputError, match=r"learners:Hungry needs 1 × CPU, 64 × GPU .* no node has that"
    ):
        study.run(*options(diary, "method.gpus=64", INLINE))


def test_ray_schedules_by_the_demand_and_an_unmet_one_is_refused(home, diary):
    with own_head(NodeSettings(cores=3, gpus=1)):
        study.run(*options(diary, "method.gpus=0.6", "method.cpus=0.5", "method.memory=0.25"))
        starts, ends, devices, *amounts = np.array(sorted(np.loadtxt(diary).tolist())).T
        assert len(starts) >= 4 and (starts[1:] >= ends[:-1]).all() and set(devices) == {0}
        assert list(map(set, amounts)) == [{0.5}, {0.6}, {1 << 28}]

        for demand in "gpus=2", "cpus=4", "memory=1000000":
            with pytest.raises(study.InputError, match=r"no node has that \(3 × CPU, 1 × GPU"):
                study.run(*options(diary, f"method.{demand}"))
        with pytest.raises(study.InputError, match="no node has that"):
            study.sweep(*options(diary, "search.space={method.gpus: [0.5, 2]}", "search.sampler=grid"))


def test_a_cluster_that_scales_is_asked_for_a_node_before_a_demand_is_refused(home, diary):
    with scaling_cluster(home, {"CPU": 1, "GPU": 1}) as cluster:
        run = ["run", *options(diary, f"compute.address={cluster.address}")]
        assert "no node has that" in fsr(*run, "method.gpus=2", code=2, env=cluster.environment).stderr
        fsr(*run, "method.gpus=0.5", env=cluster.environment)
    assert set(np.loadtxt(diary)[:, 4]) == {0.5}
