"""Optuna's SQL storages refuse to see a parameter's choices change."""

import study
from tests.user import INLINE, VEILED


def test_choices_can_be_added_on_postgresql(home, postgres):
    options = ["small.yaml", INLINE, VEILED, f"search.storage={postgres}", "name=revised"]
    study.sweep(*options, "search.space={method.veil: [0.1, 0.2]}")
    summary = study.sweep(*options, "search.space={method.veil: [0.1, 0.2, 0.3]}").summary
    assert summary["trials"]["complete"] == 3 and list(summary["best"]["params"]) == ["method.veil"]
