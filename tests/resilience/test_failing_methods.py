import study
from tests.user import INLINE, VEILED, assert_logged_once, fsr, fsr_json, trials_of

REASONS = {
    "raise": "ZeroDivisionError: no luck (trial_methods.py, line",
    "nan": "NaN",
    "shape": "returned shape",
    "hang": "timed out",
}


def test_a_failing_trial_has_its_reason_in_both_stores_and_the_sweep_goes_on(home):
    space = f"search.space={{method.trouble: [none, {', '.join(REASONS)}]}}"
    summary = fsr_json("sweep", "small.yaml", VEILED, space, "search.sampler=grid", "search.timeout=6")
    assert summary["trials"] == {"complete": 1, "failed": 4, "pruned": 0, "running": 0}
    runs = assert_logged_once()
    for trial in trials_of()[1:]:
        assert REASONS[trial.params["method.trouble"]] in trial.reason
        assert runs[trial.run_id].info.status == "FAILED"
        assert runs[trial.run_id].data.tags["fsr.reason"] == trial.reason


def test_a_hang_in_native_code_fails_its_trial_too(home):
    space = "search.space={method.trouble: [none, native]}"
    options = ["search.sampler=grid", "search.timeout=4", "data.subjects=2"]
    fsr("sweep", "small.yaml", VEILED, space, *options)
    assert "search.timeout" in trials_of()[1].reason


def test_a_sweep_whose_first_trials_all_fail_stops_and_can_start_again_once_mended(home):
    said = fsr("sweep", "small.yaml", VEILED, INLINE, "method.trouble=raise", code=1).stderr
    assert "all 10 trials failed" in said and "no luck" in said
    assert study.sweep("small.yaml", VEILED, INLINE).summary["trials"]["complete"] == 14
