import os
import subprocess
import sys

import numpy as np
import onnx
import pytest
from PIL import Image

import study
from fsr_core.camera import Camera
from fsr_core.color import luma
from fsr_core.interpolation import resize
from study.components import onnx_network
from study.components.base import Setting
from study.components.loader import Loader
from study.config.catalog import build
from study.recognizers.onnx import Onnx
from tests.networks import graphs
from tests.user import INLINE, history

CAMERA = Camera((12, 8), 4)
FACES = np.random.default_rng(0).uniform(0.2, 0.8, (21, 12, 8, 3)).astype(np.float32)
PLANES = FACES.transpose(0, 3, 1, 2)
ARCFACE = (PLANES * 255 - 127.5) / 127.5
BESIDE_BLACK = np.pad(ARCFACE, [(0, 0), (0, 0), (0, 0), (2, 2)], constant_values=-1)
MEAN, STD = [1, 2, 3], [50, 60, 70]


def part(section, model, **options):
    built = build(section, {"name": "onnx", "model": model, **options}, Loader(model.parent))
    built.check(Setting(CAMERA, 10, 10, 5))
    return built


@pytest.mark.parametrize(
    ("shape", "options", "expected"),
    [
        (["n", 3, 12, 8], {}, ARCFACE),
        ([1, 3, 12, 8], {}, ARCFACE),
        ([4, 3, 12, 8], {"channels": "bgr"}, ARCFACE[:, ::-1]),
        (["n", 12, 8, 3], {"mean": 0, "std": 255}, FACES),
        (["n", 1, 12, 8], {"mean": 0, "std": 1}, 255 * luma(FACES)),
        (["n", 3, 12, 8], {"mean": MEAN, "std": STD}, ((255 * FACES - MEAN) / STD).transpose(0, 3, 1, 2)),
        (["n", 3, 20, 18], {}, resize(ARCFACE, (20, 18))),
        (["n", "c", "h", "w"], {}, resize(ARCFACE, (112, 112))),
        (["n", "h", "w", "c"], {"size": [12, 8], "layout": "nhwc"}, ARCFACE.transpose(0, 2, 3, 1)),
        (["n", 3, 16, 12], {"padding": 2}, np.pad(ARCFACE, [(0, 0), (0, 0), (2, 2), (2, 2)], "edge")),
        (["n", 3, 12, 12], {"padding": [0, 2], "fill": "black"}, BESIDE_BLACK),
        (["n", 3, 12, 8], {"flip": True}, (ARCFACE + ARCFACE[..., ::-1]) / 2),
    ],
)  # fmt: skip
def test_the_model_gets_what_the_settings_say(tmp_path, shape, options, expected):
    features = part("recognizer", graphs.echo(tmp_path / "echo.onnx", shape), **options).features_of(FACES)
    np.testing.assert_allclose(features, expected.reshape(len(FACES), -1), atol=1e-4)


@pytest.mark.parametrize(("kind", "expected"), [(np.uint8, np.rint(PLANES * 255)), (np.float16, ARCFACE)])
def test_the_input_has_the_models_type(tmp_path, kind, expected):
    features = part("recognizer", graphs.echo(tmp_path / "echo.onnx", ["n", 3, 12, 8], kind)).embed(FACES)
    np.testing.assert_allclose(features, expected.reshape(len(FACES), -1), atol=1e-3)


@pytest.mark.parametrize("batch", ["n", 1, 8])
def test_features_do_not_depend_on_the_batch(tmp_path, batch):
    recognizer = part("recognizer", graphs.embedder(tmp_path / "net.onnx", batch))
    alone = np.concatenate([recognizer.embed(face[None]) for face in FACES])
    np.testing.assert_allclose(recognizer.embed(FACES), alone, atol=1e-5 * np.abs(alone).max())


@pytest.mark.parametrize(
    ("shape", "options"),
    [(["n", 3, "h", "w"], {}), ([2, 3, 3, 2], {"channels": "bgr", "mean": 127.5}), (["n", "h", "w", 3], {})],
)
def test_a_method_returns_the_models_picture(tmp_path, shape, options):
    method = part("method", graphs.enlarger(tmp_path / "up.onnx", 4, shape, shape[-1] == 3), **options)
    low = FACES[:, :3, :2]
    made = method.reconstruct({}, method.prepare({}, low[:, None], None, CAMERA), CAMERA)
    np.testing.assert_allclose(made, low.repeat(4, 1).repeat(4, 2), atol=1e-6)


def test_a_model_of_one_channel_makes_the_luma_and_may_take_it_enlarged(tmp_path):
    low = FACES[:, :3, :2]
    for scale, expected in (4, luma(low).repeat(4, 1).repeat(4, 2)), (1, resize(luma(low), (12, 8))):
        model = graphs.enlarger(tmp_path / f"{scale}.onnx", scale, ["n", 1, "h", "w"])
        made = part("method", model, enlarge=scale == 1).prepare({}, low[:, None], None, CAMERA)["faces"]
        np.testing.assert_allclose(luma(made), expected, atol=1e-5)
        np.testing.assert_allclose(
            made[..., 0] - made[..., 2], resize(low[..., 0] - low[..., 2], (12, 8)), atol=1e-5
        )


def with_weights_apart(path):
    onnx.save(onnx.load(graphs.embedder(path)), path, save_as_external_data=True, location="weights.data")


@pytest.mark.parametrize(
    ("section", "make", "options", "message"),
    [
        ("method", lambda p: graphs.enlarger(p, 2), [], "scale is 2 .* camera.scale is 4"),
        ("method", lambda p: graphs.enlarger(p, 1), [], "method.enlarge=true"),
        ("method", lambda p: graphs.enlarger(p, 4, [1, 3, 8, 8]), [], "takes 8×8 .* would get 6×6"),
        ("method", lambda p: graphs.echo(p, ["n", 3, 6, 6]), [], "not pictures"),
        ("recognizer", lambda p: p.write_text("<html>"), [], "cannot be loaded"),
        ("recognizer", with_weights_apart, [], "weights inside"),
        ("recognizer", lambda p: graphs.echo(p, ["n", 576]), [], "four axes"),
        ("recognizer", lambda p: graphs.echo(p, ["n", 4, 8, 8]), [], "not 1 or 3 channels"),
        ("recognizer", graphs.embedder, ["recognizer.padding=10"], "leaves nothing"),
        ("recognizer", graphs.embedder, ["recognizer.output=fc1"], "no output 'fc1'"),
        ("recognizer", graphs.embedder, ["recognizer.std=0"], "positive"),
    ],
)  # fmt: skip
def test_an_unfit_model_is_refused_before_any_work(folder, section, make, options, message):
    make(folder / "net.onnx")
    with pytest.raises(study.InputError, match=message):
        study.run("small.yaml", f"{section}.name=onnx", f"{section}.model=net.onnx", *options)
    assert not (folder / "fsr-runs").exists()


def test_a_missing_onnxruntime_is_told_with_its_install_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(ValueError, match=r'pip install "\.\[onnx\]"'):
        part("recognizer", graphs.embedder(tmp_path / "net.onnx", side=14))


def test_onnxruntime_is_imported_late_and_with_its_telemetry_off():
    code = (
        "import os, sys; from study.recognizers import onnx; assert 'onnxruntime' not in sys.modules;"
        "from study.components.onnx_network import import_onnxruntime as get; get();"
        "assert os.environ['ORT_DISABLE_TELEMETRY'] == '1'"
    )
    environment = {name: value for name, value in os.environ.items() if not name.startswith("ORT_")}
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)


@pytest.fixture
def networks(folder):
    graphs.embedder(folder / "embed.onnx")
    graphs.enlarger(folder / "up.onnx", 4)
    return [
        "small.yaml",
        "method.name=onnx",
        "method.model=up.onnx",
        "recognizer.name=onnx",
        "recognizer.model=embed.onnx",
    ]


def test_both_parts_keep_every_promise(networks):
    promises = study.check(*networks, "recognizer.adapt=true")
    assert len(promises) >= 8 and not [one for one in promises if one.problem]


def test_a_study_loads_and_enrols_once_and_then_reproduces_and_exports(home, networks, monkeypatch):
    opened, enrolled, real_open, real_enrol = [], [], onnx_network._open, Onnx.enrol
    monkeypatch.setattr(
        onnx_network, "_open", lambda path, needs: opened.append(path) or real_open(path, needs)
    )
    monkeypatch.setattr(Onnx, "enrol", lambda *given: enrolled.append(1) or real_enrol(*given))
    space = "search.space={recognizer.metric: [l2, cosine], recognizer.adapt: [false, true]}"
    options = [*networks, space, "search.sampler=grid", "search.trials=4"]
    result = study.sweep(*options, INLINE)
    assert len(enrolled) == 2  # the sharp gallery, and the filmed one of the control low_res
    assert len(opened) == len(set(opened)) <= 4  # each model once to check it, and once to run it
    study.sweep(*options, "name=on-ray", "compute.workers=2")
    assert history() == history("on-ray") and study.reproduce("small").match

    study.export("small", probes=home / "probes").save("model.fsr")
    for name in "embed.onnx", "up.onnx":
        (home / name).unlink()
    model, files = study.Model.load("model.fsr"), sorted((home / "probes").rglob("*.png"))
    answers = model.identify(np.array([Image.open(file) for file in files]))
    rate = np.mean([answer == file.parent.name for answer, file in zip(answers, files, strict=True)])
    assert rate == pytest.approx(result.scorecard.score["rate"]) and rate > 0.4
