"""`pie-tiny` and `yaleb-tiny` on Jiang et al.'s files."""

import numpy as np
import pytest

from study.config.catalog import build
from study.config.reading import read_config
from study.data.load import load
from study.evaluation.protocol import Protocol

FILES = {"pie-tiny": "CMUPIE_Originalfaces.mat", "yaleb-tiny": "ExtYaleB_Originalfaces.mat"}


def rate(face_data, preset, *overrides):
    config = read_config(preset, [f"data.path={face_data / 'jiang' / FILES[preset]}", *overrides])
    faces, recognizer = load(config.data), build("recognizer", config.recognizer)
    camera = config.camera.build(faces.shape)
    frames = camera.digitise(camera.forward(faces.pixels[:, 0] / np.float32(255)), [])
    hits = []
    for fold in Protocol(faces, faces, config.protocol, config.seed).all_probes():
        fitted = recognizer.fit(recognizer.decompose(frames[fold.gallery], faces.labels[fold.gallery]))
        hits.append(recognizer.match(fitted, frames[fold.probes]).argmin(axis=1) == faces.labels[fold.probes])
    return np.mean(hits)


@pytest.mark.parametrize(("preset", "published"), [("pie-tiny", 0.857), ("yaleb-tiny", 0.415)])
def test_the_protocol_gives_the_published_baseline(face_data, preset, published):
    baseline = rate(face_data, preset, "recognizer.name=eigenfaces", "recognizer.normalization=unit")
    assert baseline == pytest.approx(published, abs=0.007)


@pytest.mark.parametrize(("preset", "published"), [("pie-tiny", 0.982), ("yaleb-tiny", 0.902)])
def test_the_preset_halves_the_best_published_errors(face_data, preset, published):
    assert 1 - rate(face_data, preset, "protocol.repeats=1") <= (1 - published) / 2
