"""From a config to a comparison's studies."""

import pytest

from study import InputError
from study.config.catalog import built_in_parts
from study.config.comparison import read_comparison
from study.workflows.compare import plan_studies

pytestmark = pytest.mark.usefixtures("folder")


def read(*overrides):
    return read_comparison("small.yaml", overrides)


def test_a_study_keeps_its_name_and_config_when_the_comparison_grows():
    _, small = read("compare.methods=[kim]", "compare.seeds=1")
    design, large = read(
        "compare.methods=[trial_methods:Veiled, kim]", "camera.scale=[2, 4, 4]", "camera.noise=[0, 12.0]"
    )
    assert len({config.name for config in large}) == len(design.studies) == 2 * 4 * 3
    assert small[0].name == "small-kim-scale4-psf_sigma2-noise12-seed0"
    again = next(config for config in large if config.name == small[0].name)
    assert again.dump() == small[0].dump()
    assert not again.loader.modules and large[0].loader.modules


def test_the_default_methods_are_a_contests_or_else_all_that_need_no_file():
    assert read_comparison("orl")[0].methods == ["kim", "gunturk", "posterior"]
    methods = read("method.name=trial_methods:Veiled")[0].methods
    assert set(methods) == {*built_in_parts("method"), "trial_methods:Veiled"} - {"onnx"}


def test_each_method_gets_its_own_settings_and_space_and_all_share_the_faces():
    design, configs = read(
        "compare.methods=[kim, tv, {name: kim, label: few atoms, atoms: 8}, bicubic]",
        "compare.seeds=[5]",
        "search.space.method.tv.lambda=[0.01, 0.02]",
        "search.space.recognizer=null",
    )
    kim, tv, few, bicubic = plans = plan_studies(configs)
    assert design.methods == ["kim", "tv", "few atoms", "bicubic"]
    assert (kim.config.method["atoms"], few.config.method["atoms"]) == (32, 8)
    ends = [{axis.key: axis.ends for axis in plan.axes}["method.lambda"] for plan in (kim, tv)]
    assert list(map(list, ends)) == [[0.001, 1], [0.01, 0.02]]
    assert [plan.config.search.trials for plan in plans] == [14, 14, 14, 1]
    assert all(plan.problem.sets is kim.problem.sets and plan.config.seed == 5 for plan in plans)
    assert bicubic.problem.splits.digest == kim.problem.splits.digest


def test_every_method_gets_the_recognisers_of_the_starts_and_only_its_own_parameters():
    starts = (
        "search.starts=[{method.omega: 0.1, recognizer.dimension: 9}, {method: {name: tv, lambda: 0.01}}]"
    )
    kim, tv = plan_studies(read("compare.methods=[kim, tv]", "compare.seeds=1", starts)[1])
    assert kim.config.search.starts == ({"method.omega": 0.1, "recognizer.dimension": 9},)
    assert tv.config.search.starts == ({"recognizer.dimension": 9}, {"method.lambda": 0.01})


def test_a_long_name_is_cut_and_stays_distinct():
    _, configs = read(f"name={'x' * 195}", "compare.methods=[kim, tv]")
    assert len({config.name for config in configs}) == 6


@pytest.mark.parametrize(
    ("overrides", "told"),
    [
        (["compare.methods=[kimm]"], "compare.methods: unknown method 'kimm'; did you mean kim"),
        (["compare.methods=[]"], "should be a list of methods"),
        (["compare.methods=[kim, {name: kim, atoms: 8}]"], "two methods are called kim"),
        (["compare.methods=[{name: kim, label: bicubic}]"], "cannot be the label"),
        (["compare.seeds=0"], "compare.seeds"),
        (["compare.seed=2"], "did you mean seeds"),
        (["compare.seeds=1000", "camera.scale=[2, 4]"], "the limit is 10,000"),
        (["search.budget=60"], "search.trials alone"),
        (["method.atom=3"], "did you mean atoms"),
        (["compare.methods=[tv]", "search.space.method.radius=[1, 2]"], "not a parameter of tv"),
        (["camera.scale=[4, 5]"], "5 does not divide"),
        (["compare.methods=[{name: gunturk, dimension: 500}]"], "in the study small-gunturk"),
    ],
)
def test_a_mistake_is_told_before_anything_runs(overrides, told):
    with pytest.raises(InputError, match=told):
        plan_studies(read(*overrides)[1])
