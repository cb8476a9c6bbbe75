import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from study import InputError
from study.config import yaml_text
from study.config.reading import presets, read_config, read_configs
from study.workflows.plan import Plan
from tests.user import SMALL


def space(*overrides, config="small.yaml"):
    return Plan(read_config(config, overrides)).config.search.space


@pytest.mark.parametrize("name", presets())
def test_every_preset_reads(name):
    assert read_config(name, ["data.path=somewhere"]).name == name


@pytest.mark.parametrize(
    "saved",
    [
        SMALL.replace("\n", "\r\n").encode(),
        SMALL.encode("utf-8-sig"),
        SMALL.encode("utf-16"),
        (SMALL + "compute:\ntracking: ~\n").encode(),
        (
            "---\n# note\n" + SMALL.replace("noise: 12", "noise: 1.2e1").replace("sigma: 2", "sigma: 2e0")
        ).encode(),
    ],
)
def test_a_config_as_people_save_it_reads_like_a_clean_one(folder, saved):
    clean = read_config("small.yaml")
    (folder / "small.yaml").write_bytes(saved)
    assert read_config("small.yaml") == clean


def test_paths_start_at_the_file_or_at_the_prompt(home, monkeypatch):
    monkeypatch.setenv("HOME", "/people/me")
    monkeypatch.chdir(home / "fsr-runs")
    assert read_config("../small.yaml").data.path == home / "faces.npz"
    assert read_config("../small.yaml", ["data.path=007"]).data.path == home / "fsr-runs/007"
    assert str(read_config("../small.yaml", ["data.path=~/pie"]).data.path) == "/people/me/pie"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed: 1\nseed: 2", r'line 2: .*duplicate key "seed"'),
        (
            "camera:\n  scale: 4\n  psf_sigm: 1",
            "line 3: camera.psf_sigm: unknown key; did you mean psf_sigma",
        ),
        ("seed: 1\ncamra: {}", "line 2: camra: unknown key; did you mean camera"),
        ("camera:\n  scale: four", "line 2: camera.scale: should be a valid integer.*'four'"),
        ("camera:\n  noise: true", "line 2: camera.noise: cannot be true"),
        ("camera:\n  noise: .nan", "camera.noise: should be a finite"),
        ("method:\n  name: kim\n  lamda: 1", "line 3: method.lamda: unknown key; did you mean lambda"),
        ("method: {name: kimm}", "did you mean kim"),
        ("method: kim", "line 1: method: should hold keys and values"),
        ("search:\n  space:\n    method.omega: {low: 1, high: 0}", "line 3: .*range is empty"),
        ("search: {space: {method.omega: []}}", "method.omega.choices"),
        ("search: {space: {method.omega: {low: 0, high: 2}}}", "omega: should be less than or equal to 1"),
        ("search: {space: {method.omga: [1]}}", "did you mean omega"),
        ("search: {space: {method.lambda: {low: 0, high: 1, log: true}}}", "log range"),
        ("search: {trials: 1000000000}", "search.trials: should be less"),
        ("camera: {frames: 100000}", "camera.frames: should be less"),
        ("camera:\n\tscale: 4", "line 2"),
        ("- a list", "key: value"),
        ("", "key: value"),
        ("seed: !!python/object/apply:os.getpid []", "seed"),
        ("name: !!python/name:os.getpid", "plain values"),
        ("a: " + "[" * 5000, "nests deeper"),
        ("#" * 300_000, "larger than"),
        ("a0: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12)), "expands"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_is_named_with_its_place(folder, text, message):
    (folder / "bad.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_config("bad.yaml")


@settings(
    derandomize=True, max_examples=150, deadline=None, suppress_health_check=list(HealthCheck), database=None
)
@given(st.integers(0, len(SMALL)), st.integers(0, 6), st.text("{}[]:,-&*!|>'\"%#?\n 1a\x00é", max_size=4))
def test_a_mangled_config_reads_or_gives_a_message(folder, at, length, insert):
    (folder / "mangled.yaml").write_text(SMALL[:at] + insert + SMALL[at + length :])
    try:
        assert read_configs("mangled.yaml")
    except InputError as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize("name", ["1e3", "no", "0x10", "a: b", "null", "2020-01-01", "é #"])
def test_a_printed_config_reads_back_the_same(folder, name):
    tree = read_config("small.yaml").dump() | {"name": name}
    assert yaml_text.parse(yaml_text.render(tree), "printed")[0] == tree


def test_the_default_space_has_the_five_parameters_and_fits_the_data(folder):
    found = space()
    assert set(found) == {f"method.{key}" for key in ("lambda", "omega", "beta", "psf_sigma")} | {
        "recognizer.dimension"
    }
    assert found["recognizer.dimension"]["high"] == 27


def test_another_method_brings_its_own_defaults_and_space(folder):
    config = read_config("small.yaml", ["method.iterations=3", "method.name=gunturk"])
    assert config.method == {"name": "gunturk", "iterations": 3}
    assert {"method.dimension", "recognizer.dimension"} < set(space("method.name=gunturk"))


def test_overrides_reach_into_the_space(folder):
    found = space("search.space.method.beta.high=0.5", "search.space.method.omega=null")
    assert found["method.beta"] == {"low": 0.05, "high": 0.5} and "method.omega" not in found
    assert list(space("search.space={method: {omega: [0.5, 1]}}")) == ["method.omega"]


def test_each_contestant_has_its_own_parameters(folder):
    found = space("search.space.method.name=[kim, gunturk]", "search.space.method.kim.lambda=[0.1, 0.2]")
    assert found["method.kim.lambda"] == {"choices": [0.1, 0.2]}
    assert found["method.gunturk.lambda"]["high"] <= 1 and "method.gunturk.omega" not in found


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("recognizer.dimension=28", "28 is above what the data allows; the most is 27"),
        ("search.space.recognizer.dimension={low: 2, high: 500}", "500 is above what the data allows"),
        ("data.path=nowhere", "nowhere"),
        ("camera.scale=5", "does not divide"),
        ("protocol.gallery=10", "enough images"),
        ("search.space={}", "nothing to search"),
        ("trials", "KEY=VALUE"),
    ],
)
def test_what_the_data_rules_out_is_refused_by_the_plan(folder, override, message):
    with pytest.raises(InputError, match=message):
        space(override)


def test_a_study_too_large_for_memory_is_refused(folder):
    with pytest.raises(InputError, match="limit is 32"):
        space("camera.frames=1024", "protocol.repeats=100", "data.size=256")


def test_a_list_of_cameras_is_a_set_of_studies(folder):
    configs = read_configs("small.yaml", ["camera.noise=[0, 5]"])
    assert [(c.name, c.camera.noise) for c in configs] == [("small-noise0", 0), ("small-noise5", 5)]
    (folder / "two.yaml").write_text("camera: [{scale: 2}, {scale: 4}]")
    assert [(c.name, c.camera.noise) for c in read_configs("two.yaml", ["camera.noise=1"])] == [
        ("two-scale2", 1),
        ("two-scale4", 1),
    ]


def test_a_dumped_config_has_no_servers(folder):
    config = read_config(
        "small.yaml", ["search.storage=postgresql://u:secret@h/d", "tracking.uri=http://u:secret@h"]
    )
    assert "secret" not in str(config.dump()) + repr(config)
