"""Tables and figures with the names that people really have. None of these needs a study."""

import shutil
import subprocess
from datetime import datetime

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dashboards.charts import styled
from dashboards.names import short_names
from dashboards.probe_charts import group_chart, interval_chart, match_chart
from dashboards.tables import Table, column
from study.results.failures import failure_causes
from study.search.trial import Trial
from tests.dashboards.tex import PDFLATEX, typeset

CHINESE = "欧阳修远山清水秀天高云淡风和日丽"
VIETNAMESE = ["Nguyễn Thị Hường", "Đặng Hữu Phước", "Trần Bảo Ngọc", "Vũ Thuỷ Tỉnh"]
OTHER_SCRIPTS = [CHINESE, "やまだ たろう", "김민준", "Мария Иванова", "Γιώργος"]
ALIKE = [f"yaleb-at-8x8-with-noise{level}-and-blur-2.5-contest-of-all-the-methods" for level in (2, 3, 12)]


def people(names):
    rows = [{"person": name, "rate": 0.5} for name in names]
    return Table("t", [column("person"), column("rate")], rows).files()["t.tex"].decode()


def wide():
    keys = [f"method long_parameter_{number}" for number in range(20)]
    rows = [{"trial": n} | {key: 1000 * n + at for at, key in enumerate(keys)} for n in range(1, 91)]
    rows[0] |= {"reason": "cannot read /data/" + "W" * 90 + "/a_b.png, " + "and more words " * 20}
    return Table("t", [*map(column, ["trial", *keys, "reason"])], rows).files()["t.tex"].decode()


@pytest.mark.slow
def test_a_table_of_any_width_and_length_keeps_every_value_on_the_page(tmp_path):
    printed = set(typeset([wide()], tmp_path).split())
    assert printed > {str(1000 * n + at) for n in range(1, 91) for at in range(20)}
    typeset([wide()], tmp_path, PDFLATEX + r"\usepackage{graphicx}", "a4paper,twocolumn")


@pytest.mark.slow
def test_pdflatex_sets_vietnamese_and_marks_what_it_cannot_set(tmp_path):
    assert "??????" in typeset([people(VIETNAMESE), people([CHINESE])], tmp_path)
    log = (tmp_path / "paper.log").read_text(errors="replace")
    assert log.count("needs XeLaTeX") == len(CHINESE)


@pytest.mark.slow
def test_xelatex_sets_names_in_any_script(tmp_path):
    if not (shutil.which("fc-list") and subprocess.check_output(["fc-list", "WenQuanYi Micro Hei"])):
        pytest.skip("needs the font WenQuanYi Micro Hei")
    names = [*OTHER_SCRIPTS, VIETNAMESE[0]]
    printed = typeset([people(names)], tmp_path, r"\usepackage{fontspec}\setmainfont{WenQuanYi Micro Hei}")
    assert all("".join(name.split()) in "".join(printed.replace("0.5", "").split()) for name in names)


def drawn(chart):
    with styled():
        chart.figure.draw_without_rendering()
    return chart.figure


def test_a_long_chinese_name_leaves_room_for_the_bars():
    rows = [{"person": name, "method": 0.5} for name in [CHINESE, "W" * 40, *map(str, range(30))]]
    with styled():
        figure = drawn(group_chart("person", rows, {"method": "winner"}))
    assert figure.axes[0].get_position().height * figure.get_figheight() > 1.8


def test_studies_with_long_and_like_names_each_keep_a_label_within_the_figure():
    names = [*ALIKE, *(f"_study {number}" for number in range(12))]
    with styled():
        curves = drawn(match_chart({name: np.linspace(0.2, 1, 5) for name in names}))
        rates = drawn(interval_chart({name: {"rate": 1, "rate_low": 0.5, "rate_high": 1} for name in names}))
    for texts in (curves.legends[0].get_texts(), rates.axes[0].get_yticklabels()):
        shown = [text.get_text() for text in texts]
        assert len(set(shown)) == len(names) and "noise2-" in shown[0] and "noise12-" in shown[2]
    box = curves.legends[0].get_window_extent()
    assert box.x0 >= 0 and box.x1 <= curves.bbox.x1
    assert curves.axes[0].get_ylim()[1] == rates.axes[0].get_xlim()[1] == 100


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.text("ab欧\n", max_size=30), max_size=8), st.integers(8, 28))
def test_short_names_are_short_and_equal_only_if_the_names_are(middles, most):
    names = [f"{'x' * 15}{middle}{'y' * 15}" for middle in middles]
    forms = short_names(names, most)
    assert len(set(forms)) == len(set(names)) == len(set(zip(names, forms, strict=True)))
    assert all(len(form) <= most + 4 for form in forms)


def test_failures_that_differ_only_in_their_numbers_have_one_cause():
    reasons = [
        f"ValueError: veil {veil} is too thick at 0x7f{n}a" for n, veil in enumerate((0.5, -1e-07, 12))
    ]
    reasons += ["KeyError: 'layer1'", "KeyError: 'layer2'", "no shape (3, 4)", "no shape (3, 4, 5)"]
    now = datetime.now()
    causes = failure_causes(Trial(n, "failed", {}, now, now, reason=text) for n, text in enumerate(reasons))
    assert [[trial.number for trial in cause] for cause in causes] == [[0, 1, 2], [5, 6], [3], [4]]
