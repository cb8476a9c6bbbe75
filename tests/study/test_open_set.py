"""Impostors, from the splits to an exported model that answers "no match"."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import study
from study.config.reading import read_config
from study.evaluation.pipeline import Pipeline
from study.evaluation.problem import Problem
from study.execution.inline import InlineExecutor
from tests.study.test_fairness import manifest
from tests.study.test_verification import by_scikit_learn
from tests.user import INLINE, fsr, save_faces, small_faces

ORL = ["data.path=null", "data.size=24", "method.name=bicubic", "protocol.impostors=12", "protocol.far=0.1"]


def problem(*overrides, tuning=True):
    return Problem(read_config("small.yaml", overrides), tuning=tuning)


def people(*parts):
    return {part.faces.people[label] for part in parts for label in part.faces.labels[part.numbers]}


def real_probes(enrolled):
    """Every other image of the first people as the gallery, and the rest of everybody's as probes."""
    pixels, labels = small_faces().pixels[:, 0], small_faces().labels
    np.savez("gallery.npz", faces=pixels[: 10 * enrolled : 2], labels=labels[: 10 * enrolled : 2])
    np.savez("probes.npz", faces=pixels[1::2], labels=labels[1::2])
    return ["data.path=gallery.npz", "data.probes=probes.npz", "protocol.gallery=null"]


@pytest.mark.parametrize(
    "protocol",
    [
        [],
        ["protocol.repeats=3"],
        ["protocol.folds=2"],
        ["protocol.prior=strangers"],
        ["protocol.prior=others", "data.subjects=6"],
    ],
)
def test_impostors_train_nothing_and_differ_between_validation_and_test(folder, protocol):
    splits = problem("protocol.impostors=3", *protocol).splits
    validation, test = (people(*(one.impostors for one in part)) for part in (splits.validation, splits.test))
    known = people(*(part for one in splits.all for part in (one.prior, one.gallery, one.probes)))
    assert (
        (len(validation), len(test)) == (1, 2) and not validation & test and not known & (validation | test)
    )
    single = problem("protocol.impostors=3", *protocol, tuning=False).splits
    assert people(single.test[0].impostors) == validation | test and single.people == splits.people


def test_a_manifests_roles_bind_impostors_too(folder):
    one = problem(manifest(*["train"] * 4, *["validation"] * 3, *["test"] * 3), "protocol.impostors=2")
    assert {*one.validation.impostors % 10} == {4, 5, 6} and {*one.test.impostors % 10} == {7, 8, 9}


def test_people_whom_the_gallery_lacks_are_impostors(folder):
    one = problem(*real_probes(5), tuning=False)
    assert people(one.splits.test[0].impostors) == {"5", "6"} and len(one.test.impostors) == 10
    assert any("Taken as impostors" in note and "5, 6" in note for note in one.notes)
    more = problem(*real_probes(5), "protocol.impostors=1", tuning=False)
    assert len(more.people) == 4 and len(more.test.impostors) == 15


def test_impossible_impostors_are_refused(folder):
    with pytest.raises(study.InputError, match=r"protocol.impostors: 6 leaves too few.*the most is 5"):
        problem("protocol.impostors=6")
    with pytest.raises(study.InputError, match="a sweep needs two or more impostors"):
        problem("protocol.impostors=1")
    np.savez("probes.npz", faces=small_faces().pixels[:, 0], labels=small_faces().labels + 50)
    with pytest.raises(study.InputError, match="the gallery has nobody called 50"):
        problem("data.probes=probes.npz")


def test_test_impostors_change_no_trial_and_no_threshold(folder):
    def scores():
        one = problem("protocol.impostors=2", "method.name=bicubic")
        steps = [Pipeline(one, probes).evaluate(one.candidate()) for probes in (one.validation, one.test)]
        return one, [evaluation.score() for evaluation in InlineExecutor().compute(steps)]

    one, before = scores()
    pixels = small_faces().pixels.copy()
    pixels[one.test.impostors] //= np.uint8(2)
    save_faces("faces.npz", pixels)
    _, after = scores()
    assert after[0] == before[0] and after[1]["auc"] != before[1]["auc"]
    assert after[1]["rate"] == before[1]["rate"]


def rows_and_labels(result, contender="method"):
    table = result.distances_of(contender)
    places = {name: place for place, name in enumerate(table.columns)}
    return table.to_numpy(), np.array([places.get(name, len(places)) for name in result.probes.person])


def test_a_runs_figures_follow_from_its_distances(home):
    result = study.run("small.yaml", *ORL, "protocol.repeats=2", "protocol.far=0.02")
    for name, score in result.summary["scores"].items():
        expected = by_scikit_learn(*rows_and_labels(result, name), 0.02)
        assert {key: score[key] for key in expected} == pytest.approx(expected, abs=1e-9)
        assert all(score[f"{m}_low"] < score[m] < score[f"{m}_high"] for m in expected if m != "tar_far")
    probes, score = result.probes, result.summary["scores"]["method"]
    assert (result.distances.idxmin(axis=1) == probes.predicted).all()
    assert probes[probes.impostor].person.nunique() == result.summary["impostors"] == 12
    known = probes[~probes.impostor]
    assert (known["rank"] == 1).mean() == score["rate"]
    assert ((known["rank"] == 1) & known.accepted).mean() == pytest.approx(score["open_set_rate"])
    assert any("too few impostors" in text and "takes 150" in text for text in result.summary["warnings"])
    assert study.reproduce(result.summary["run_id"]).match

    closed = study.run("small.yaml", *ORL, "protocol.impostors=null").summary
    assert closed["scores"]["method"]["open_set_rate"] is None and not closed["warnings"]
    assert study.export(closed["run_id"]).threshold is None


def test_a_sweep_tests_the_thresholds_of_validation_and_its_model_keeps_them(home):
    result = study.sweep("small.yaml", *ORL, INLINE, "search.trials=3")
    validated = study.trials("small").set_index("number").loc[result.summary["best"]["number"]]
    for name, score in result.summary["scores"].items():
        threshold = (result.scorecard.validation.get(name) or validated)["open_set_rate_threshold"]
        distances, labels = rows_and_labels(result, name)
        is_accepted = distances.min(axis=1).astype(float) < threshold
        assert score["open_set_rate_threshold"] == threshold
        assert score["open_set_rate_far"] == pytest.approx(is_accepted[result.probes.impostor].mean())
        right = is_accepted & (distances.argmin(axis=1) == labels)
        assert score["open_set_rate"] == pytest.approx(right[~result.probes.impostor].mean())
    assert result.summary["scores"]["method"]["tar_threshold"] == validated["tar_threshold"]
    assert study.reproduce("small").match

    study.export("small", probes="probes").save("model.fsr")
    rows = result.probes
    files = [
        f"probes/{person}/{place}.png" for person, place in zip(rows.person, rows.condition, strict=True)
    ]
    answers = study.Model.load("model.fsr").identify(np.array([Image.open(file) for file in files]))
    assert answers == [
        name if kept else None for name, kept in zip(rows.predicted, rows.accepted, strict=True)
    ]
    stranger = files[np.flatnonzero(rows.impostor & ~rows.accepted)[0]]
    assert "no match" in fsr("identify", "model.fsr", stranger).stdout

    study.report("small", out="report.html", export="figures")
    assert {"roc.pdf", "det.pdf", "open-set-roc.pdf", "open-set.tex"} <= {
        f.name for f in Path("figures").iterdir()
    }


SEPARATION = """
import numpy as np
from study import SetMetric

class Separation(SetMetric):
    def measure(self, pairs):
        others, genuine = (np.average(t.distances, weights=t.weights) for t in (pairs.others, pairs.genuine))
        return others / genuine
"""


def test_a_users_metric_of_a_whole_set_gets_an_interval_and_comparisons(home):
    Path("mine.py").write_text(SEPARATION)
    result = study.run("small.yaml", *ORL, "metrics=mine:Separation")
    distances, labels = rows_and_labels(result)
    is_own, score = labels[:, None] == np.arange(distances.shape[1]), result.summary["scores"]["method"]
    assert score["separation"] == pytest.approx(distances[~is_own].mean() / distances[is_own].mean(), 1e-5)
    assert score["separation_low"] < score["separation"] < score["separation_high"]
    assert result.summary["differences"]["high_res"]["separation"]["high"] != 0


def test_too_many_distances_are_not_kept_and_change_no_answer(home, monkeypatch):
    settings = "small.yaml", INLINE, "protocol.impostors=2", "search.trials=2"
    whole = study.sweep(*settings)
    monkeypatch.setattr("study.evaluation.assessment.MAX_DISTANCES", 10)
    bare = study.sweep(*settings, "name=bare")
    assert bare.probes.equals(whole.probes)
    assert bare.scores[["rate", "eer", "tar"]].equals(whole.scores[["rate", "eer", "tar"]])
    assert "distances are not kept" in study.report("bare").path.read_text()
    assert study.reproduce("bare").match
    with pytest.raises(study.InputError, match="distances are not kept"):
        bare.distances_of("bicubic")
