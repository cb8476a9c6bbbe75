"""A table of any size, with any names, as LaTeX, Markdown and a page."""

import re
from itertools import product

import pytest

from dashboards.compared.as_text import as_markdown
from dashboards.compared.files import Exhibits
from study.config.camera import CameraOptions
from study.config.design import Design
from study.metrics.pictures import Psnr
from study.metrics.recognition import Rate
from study.results.compared.table import ComparisonTable
from study.results.findings import Finding
from tests.dashboards.tex import typeset

BUILT_IN = ["bicubic", "bilinear", "btv", "gunturk", "kim", "nearest", "pocs", "posterior", "tv"]
ODD = ["my_very.long.module.name:SuperResolutionNetwork", r"50% & <b>$x$ | \input{y} #1", "[Đặng]*"]


def table_of(methods, **settings):
    cameras = [
        CameraOptions(**dict(zip(settings, row, strict=True))).model_dump(mode="json", exclude_none=True)
        for row in product(*settings.values())
    ]
    cells = [
        {"method": method, "camera": camera, "is_control": method not in methods, "trials": 9}
        | {"rate": 1 - place / 50, "rate_low": 0.9 - place / 50, "rate_high": 1.0, "untuned": {"rate": 1.0}}
        | {"psnr": 28.88, "milliseconds": 88.8}
        | {"is_best": not place, "below_best": place > 0, "above_bicubic": True}
        for camera in cameras
        for place, method in enumerate([*methods, "low_res", "high_res"])
    ]
    findings = [Finding("answer", f"{methods[0]} wins."), Finding("scope", "Six lines of caption. " * 30)]
    metrics = [Rate.describe(), Psnr.describe()]
    return ComparisonTable(Design("a_b #1", methods, cameras, [0]), metrics, cells, [], [], {}, findings)


def test_tables_and_figures_fit_a_two_column_article_as_they_are(tmp_path):
    tables = [
        table_of(BUILT_IN, scale=[2, 4, 8], noise=[0, 8]),
        table_of(ODD, scale=[4]),
        table_of(ODD + BUILT_IN, frames=[1, 2, 4, 8, 16, 32, 64], sensor=["area", "bicubic"]),
    ]
    texts, figures = [], []
    for number, table in enumerate(tables):
        for name, content in Exhibits(table).files.items():
            texts += [content.decode()] if name.endswith(".tex") else []
            if name.endswith(".pdf"):
                (tmp_path / f"{number}{name}").write_bytes(content)
                kind = "figure*" if number != 1 else "figure"
                figures.append(
                    rf"\begin{{{kind}}}[tp]\centering\includegraphics{{{number}{name}}}\end{{{kind}}}"
                )
    text = typeset(texts, tmp_path, options="twocolumn")  # without graphicx, nothing can shrink
    assert "Float too large" not in (tmp_path / "paper.log").read_text(errors="replace")
    assert "continued" in text and "50% &" in text and "scale 8, noise 8" in text
    assert r"\begin{table*}" in texts[0] and r"\begin{table}" in texts[5]
    assert len(figures) == 4
    typeset(figures, tmp_path, r"\usepackage{graphicx}", "twocolumn")


def test_markdown_keeps_its_columns_within_the_width():
    lines = [
        line for line in as_markdown(table_of(ODD, scale=[2, 4, 8]), 190).splitlines() if line[:1] == "|"
    ]
    assert len(lines) == 2 * 7 and max(map(len, lines)) <= 190
    assert {len(re.findall(r"(?<!\\)\|", line)) for line in lines} == {10, 6}
    assert "**100.0** (90.0–100.0)" in lines[2]


@pytest.mark.parametrize("name", ["comparison.html", "table.md"])
def test_names_stay_text(name):
    assert b"<b>$x$" not in Exhibits(table_of(ODD[1:], scale=[4])).files[name]
