"""What a result says is true, and is the same wherever it is read."""

import html
import re
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import study
from study.api import carry_out
from study.config.reading import read_config
from study.tracking.tracker import Tracker
from study.workflows.plan import Plan
from study.workflows.sweep import Observer
from study.workspace import Workspace
from tests.user import INLINE, VEILED, fsr, small_faces, trials_of

SPOILT = """
from fsr_core.interpolation import resize
from study import parameter
from study.methods.posterior import Posterior

class Spoilt(Posterior):
    gain: float = parameter(1.0, stage="reconstruct")

    def reconstruct(self, prior, probes, camera):
        if self.gain == 1:
            return resize(probes["frames"][:, 0], camera.shape)
        return self.gain * super().reconstruct(prior, probes, camera)
"""


def said(result, topic):
    return " ".join(finding["text"] for finding in result.summary["findings"] if finding["topic"] == topic)


def test_every_output_has_every_finding(home):
    Path("spoilt.py").write_text(SPOILT)
    options = ["small.yaml", INLINE, "method.name=spoilt:Spoilt", "recognizer.normalization=standard"]
    options += ["search.space={method.gain: [0.3, 0.5, 1]}", "search.sampler=grid", "data.subjects=5"]
    printed, result = fsr("sweep", *options).stdout, study.sweep(*options)
    scores, best = result.summary["scores"], result.summary["best"]
    assert best["params"]["method.gain"] != 1
    pictures = f"PSNR {scores['method']['psnr']:.1f} against {scores['bicubic']['psnr']:.1f} dB"
    assert pictures in said(result, "pictures") and "at least as good is trial 0," in said(result, "pictures")
    assert "only 5 people no verdict is possible" in said(result, "people")
    assert "borrows from the same people's gallery images" in said(result, "prior")
    page = html.unescape(study.report("small").path.read_text())
    note = Tracker(Workspace.at()).find_run(best["run_id"]).tags["mlflow.note.content"].replace("\\", "")
    for finding in result.summary["findings"]:
        assert all(finding["text"] in output for output in (printed, page, note)), finding
    assert re.search(r"bicubic .*\(.* to .*, p = \d\.\d+\): no clear difference", printed)


def test_tuning_is_judged_against_the_winners_own_pipeline(home):
    contest = "search.space={method.name: ['trial_methods:Veiled', kim], method.veil: [0.99]}"
    result = study.sweep("small.yaml", INLINE, VEILED, contest, "search.trials=2")
    assert result.summary["comparisons"]["start"]["difference"] > 0.5
    assert said(result, "tuning").startswith("Tuning made no clear difference: +0.0 points")


def test_a_prior_from_strangers_or_none_borrows_nothing(home):
    assert not said(study.run("small.yaml", "protocol.prior=strangers"), "prior")
    assert not said(study.run("small.yaml", "method.name=tv"), "prior")


def test_running_the_winner_says_that_its_rate_includes_validation(home):
    study.sweep("small.yaml", INLINE, VEILED, "search.trials=6")
    words = "This rate includes the validation probes that chose them"
    Path("best.yaml").write_text(fsr("best", "small").stdout)
    assert words in fsr("run", "best.yaml", "--workspace", "elsewhere").stdout
    unmarked = {key: value for key, value in study.best("small").items() if key != "tuned"}
    assert words in str(study.run(unmarked).summary["warnings"])
    assert not study.run("small.yaml", "method.name=bicubic").summary["warnings"]


def test_the_scope_counts_the_people_who_were_probed(home):
    low = small_faces().pixels[:30, 0, ::-4, ::4]
    np.savez("low.npz", faces=low, labels=small_faces().labels[:30])
    result = study.run("small.yaml", "data.probes=low.npz")
    assert said(result, "scope").startswith("30 probes of 3 people, among 7 enrolled")


def test_a_method_that_takes_no_part_is_not_said_to_recognise(home):
    result = study.sweep("small.yaml", INLINE, "recognizer.train_on=camera", "search.trials=1")
    assert "kim" not in result.summary["answer"] and "kim only makes the pictures" in said(result, "method")


class Interrupter(Observer):
    def advance(self, done, total, best):
        if best and best.number:
            raise KeyboardInterrupt


def test_an_extended_study_remembers_that_test_was_looked_at(home):
    options = [INLINE, VEILED, "method.veil=0.95"]
    assert not said(study.sweep("small.yaml", *options, "search.trials=1"), "second_look")
    with suppress(KeyboardInterrupt):
        carry_out(Plan(read_config("small.yaml", options)), "fsr-runs", Interrupter())
    assert "its earlier winner, trial 0, has been scored on test" in study.report("small").answer
    assert "second look" in str(study.sweep("small.yaml", *options).summary["warnings"])


def test_times_cover_every_stage_and_no_waiting(home):
    source = (
        Path("trial_methods.py")
        .read_text()
        .replace('return {"veil"', 'time.sleep(0.5)\n        return {"veil"')
    )
    Path("trial_methods.py").write_text(source)
    start = time.perf_counter()
    study.sweep("small.yaml", INLINE, VEILED, "search.trials=4", "method.pause=0.05")
    for trial in trials_of():
        stages = {name: value for name, value in trial.metrics.items() if name.endswith("_seconds")}
        assert (
            0.5 <= stages["fit_seconds"] < time.perf_counter() - start
            and stages["reconstruct_seconds"] >= 0.2
        )
        assert trial.metrics["seconds"] == pytest.approx(sum(stages.values()))
    study.sweep("small.yaml", INLINE, "search.trials=1", "name=kim")
    assert trials_of("kim")[0].metrics["prepare_seconds"] > 0
