import csv
import html
import json
import re
import shlex
import shutil
import socket
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import pytest

import study
from dashboards.comparison import comparison_chapter
from dashboards.page import render
from dashboards.study_chapter import study_chapter
from study.errors import InputError
from study.names import slug
from study.results.study_pairs import pairs
from study.tracking.tracker import Tracker
from study.workspace import Workspace
from tests.dashboards.studies import CONDITIONS, ODD, PEOPLE
from tests.dashboards.tex import typeset
from tests.user import fsr_json


@pytest.fixture(scope="module")
def everything(workspace, tmp_path_factory):
    """The report of all studies by the command, and the folder of its exports."""
    folder = tmp_path_factory.mktemp("report")
    names = ["veiled", "small", ODD, "recorded", "unfinished"]
    return fsr_json("report", *names, "-w", workspace, "-o", "all.html", "--export", ".", cwd=folder), folder


def rows_of(folder, name, table):
    with (folder / (name and slug(name)) / f"{table}.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def text_of(path):
    return html.unescape(path.read_text())


def test_a_report_opens_with_the_answer_and_is_logged_with_the_winner(workspace, record, tmp_path):
    small = record("small")
    written = study.report("small", workspace=workspace, out=tmp_path / "new" / "r.html")
    score = small.result.score
    assert written.answer.startswith(f"Trial {small.best.number}, {small.best.params['method.name']} with")
    assert f"{score['rate']:.1%} (95% interval {100 * score['rate_low']:.1f} to" in written.answer
    assert all(
        name in written.answer for name in ("defaults", "bicubic", "low resolution", "high resolution")
    )
    assert written.answer in text_of(written.path) and not written.notes
    logged = Tracker(Workspace.at(workspace)).fetch(small.best.run_id, "report.html")
    assert logged == written.path.read_bytes()


def test_every_figure_and_table_is_exported(everything):
    summary, folder = everything
    made = {path.name for path in (folder / "small").iterdir()}
    figures = "rates cmc history importance slices recognizer-dimension psnr by-person by-condition"
    assert made >= {f"{name}.{kind}" for name in figures.split() for kind in ("svg", "pdf")}
    tables = "scores methods best-trials by-person by-condition"
    assert made >= {f"{name}.{kind}" for name in tables.split() for kind in ("csv", "tex")} | {"test.png"}
    assert all((folder / path).stat().st_size for path in summary["exported"])
    assert (folder / "small" / "cmc.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("group", ["person", "condition"])
def test_the_groups_rates_add_up_to_the_score_over_all_splits(everything, record, group):
    rows, result = rows_of(everything[1], ODD, f"by-{group}"), record(ODD).result
    assert sum(int(row["probes"]) for row in rows) == len(result.ranks["method"])
    assert "winner" in rows[0] and not {"method", "start"} & rows[0].keys()
    for name in result.ranks:
        hits = sum(int(row["probes"]) * float(row[result.label(name)]) for row in rows)
        assert hits / len(result.ranks[name]) == pytest.approx(result.scores[name]["rate"])


def test_names_stay_text_in_csv_and_svg(everything):
    folder = everything[1]
    assert {row["person"] for row in rows_of(folder, ODD, "by-person")} == {"'=1+1", *PEOPLE[1:]}
    for group, names in (("person", [name for name in PEOPLE if len(name) <= 16]), ("condition", CONDITIONS)):
        assert {*ElementTree.parse(folder / slug(ODD) / f"by-{group}.svg").getroot().itertext()} > {*names}


def test_every_latex_table_fits_an_a4_page(everything, tmp_path):
    text = typeset([path.read_text() for path in everything[1].rglob("*.tex")], tmp_path)
    assert "high resolution" in text and "<b>lit</b>" in text


def test_studies_are_paired_only_on_the_same_probes(everything, record):
    found = {frozenset((pair["study"], pair["other"])): pair for pair in everything[0]["comparisons"]}
    paired = found.pop(frozenset(("small", "veiled")))
    rates = [record(name).result.score["rate"] for name in ("small", "veiled")]
    assert (paired["study"], paired["verdict"]) == ("small", "better")
    assert paired["difference"] == pytest.approx(rates[0] - rates[1])
    assert len(found) == 9 and not any(pair["paired"] or "difference" in pair for pair in found.values())
    assert "no test results" in found[frozenset(("small", "unfinished"))]["reason"]


def test_another_split_of_the_same_faces_pairs_only_if_its_probes_are_the_same(record):
    small = record("small")
    other = replace(small, name="other", definition=small.definition | {"split": "another"})
    assert pairs([small, other])[0]["difference"] == 0
    probes = small.result.probes | {"source": small.result.probes["source"][::-1]}
    both = [small, replace(other, last_scorecard=replace(small.result, probes=probes, probes_digest=""))]
    assert pairs(both)[0]["reason"] == "their test probes differ"
    assert "no other study was tested on the same probes" in comparison_chapter(both, pairs(both)).answer


def test_the_same_probe_files_at_another_size_are_paired(record):
    large, shrunk = record("veiled"), record("shrunk")
    assert large.definition["checksum"] != shrunk.definition["checksum"]
    assert pairs([large, shrunk])[0]["paired"]
    assert not pairs([record("recorded"), shrunk])[0]["paired"]  # other pixels under the same names


def test_a_tie_is_called_one(record):
    both = [record("small"), replace(record("small"), name="twin")]
    chapter = comparison_chapter(both, pairs(both))
    assert chapter.answer.startswith("The studies small and twin tie") and "highest" not in chapter.answer
    assert b"same letter" not in dict(chapter.files())["cmc.svg"]


def test_figures_mark_the_studies_that_were_tested_on_other_probes(everything):
    for name in ("rates.svg", "cmc.svg"):
        texts = [text.strip() for text in ElementTree.parse(everything[1] / name).getroot().itertext()]
        letters = {text[4:]: text[1] for text in texts if text.startswith("[")}
        assert letters["small"] == letters["veiled"] != letters["recorded"]
        assert any("same letter" in text for text in texts)


def test_a_long_name_keeps_its_letter_and_what_tells_it_apart(record):
    names = [f"lab-cameras-2027-noise{level}-blur-2-contest-of-three-methods" for level in range(3)]
    three = [
        replace(record(of), name=name)
        for of, name in zip(("small", "veiled", "recorded"), names, strict=True)
    ]
    figure = comparison_chapter(three, pairs(three)).sections["On the test probes"][2].content.figure
    shown = [
        re.fullmatch(r"\[([AB])\] .*noise(\d).*", text.get_text())
        for text in figure.axes[0].get_yticklabels()
    ]
    letters = {int(found[2]): found[1] for found in shown}
    assert letters[0] == letters[1] != letters[2]


def test_differing_settings_include_the_method_the_recogniser_and_the_search(everything):
    rows = {row["setting"]: row for row in rows_of(everything[1], "", "settings")}
    assert rows["method.name"]["in small"] == "searched: kim or gunturk"
    assert rows["method.veil"]["in veiled"] == "searched: 0.97 to 1"
    assert rows["search.trials"]["in veiled"] == "3" and "recognizer.dimension" in rows
    assert "camera.scale" not in rows


def test_an_unfinished_study_is_reported_on_validation_only(workspace, tmp_path):
    written = study.report("unfinished", workspace=workspace, out=tmp_path / "r.html")
    assert "on validation" in written.answer and "unfinished" in written.answer
    assert "Search history" in text_of(written.path) and "Test rate" not in text_of(written.path)


def test_failed_and_pruned_trials_are_counted_and_explained(everything, record):
    counts = record(ODD).counts
    [failure] = rows_of(everything[1], ODD, "failures")
    assert int(failure["trials"]) == counts["failed"] and "no luck" in failure["reason"]
    assert f"{counts['pruned']} pruned" in text_of(everything[1] / "all.html") and counts["pruned"]


def test_a_study_without_a_complete_trial_still_has_a_report(record):
    failed = [trial for trial in record(ODD).trials if trial.state == "failed"]
    page = render(
        [study_chapter(replace(record(ODD), trials=t, last_scorecard=None), {}, "") for t in ([], failed)]
    )
    assert "No trial has finished yet" in page and "There is no winner" in page and "no luck" in page


def test_a_study_without_truth_claims_no_psnr_or_high_resolution(everything):
    folder = everything[1] / "recorded"
    assert not re.search("PSNR|high resolution", (folder / "scores.tex").read_text())
    assert (folder / "cmc.svg").exists() and not (folder / "psnr.svg").exists()


def test_the_report_is_written_while_mlflow_is_down(workspace, tmp_path):
    shutil.copytree(workspace / "studies" / "veiled", tmp_path / "studies" / "veiled")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        note = {"name": "veiled", "storage": None, "tracking": f"http://127.0.0.1:{closed.getsockname()[1]}"}
        (tmp_path / "studies" / "veiled" / "study.json").write_text(json.dumps(note))
        written = study.report("veiled", workspace=tmp_path, out=tmp_path / "r.html")
    assert "may lack pictures" in written.notes[0] and "Missing pictures" in text_of(written.path)


def test_bad_requests_are_refused_before_anything_is_written(workspace, tmp_path):
    for names, options, cause in (
        ([], {}, "at least one"),
        (["small", "smal"], {}, "no study smal"),
        (["small"], {"out": tmp_path}, "is a folder"),
        (["small"], {"out": tmp_path / "z.pdf"}, "as HTML only"),
        (["small"], {"export": workspace / "fsr.json"}, "need a folder"),
    ):
        with pytest.raises(InputError, match=cause):
            study.report(*names, workspace=workspace, **{"out": tmp_path / "r.html"} | options)
    assert not list(tmp_path.iterdir())


def test_the_report_works_alone_in_a_browser(page, everything, workspace, record, tmp_path):
    summary, folder = everything
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(shutil.copyfile(folder / "all.html", tmp_path / "alone.html").as_uri())
    assert page.locator(".answer").first.inner_text() == summary["answer"]
    widths = page.locator("img").evaluate_all("all => all.map(image => image.naturalWidth)")
    assert len(widths) > 30 and min(widths) > 0
    assert [url for url in requests if not url.startswith("data:")] == [page.url]
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    odd = page.locator("article", has=page.get_by_role("heading", name=ODD, exact=True))
    assert {*odd.locator(".by-person td:first-child").all_text_contents()} == {*PEOPLE}
    assert page.locator("script, b").count() == 0
    command = odd.locator("pre").first.inner_text().splitlines()[1]
    assert shlex.split(command)[-4:] == ["reproduce", "--workspace", str(workspace), record(ODD).best.run_id]
    with page.expect_download() as download:
        odd.get_by_role("link", name="scores.csv").click()
    assert download.value.path().read_bytes() == (folder / slug(ODD) / "scores.csv").read_bytes()
    names = page.locator("a[download]").evaluate_all("all => all.map(link => link.download)")
    assert len(set(names)) == len(names) and "small-scores.csv" in names


def test_on_a_phone_every_number_is_in_sight_and_figures_can_be_read(page, everything):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto((everything[1] / "all.html").as_uri())
    page.locator("details").evaluate_all("all => all.forEach(one => one.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    ends = page.locator("td, pre").evaluate_all("all => all.map(one => one.getBoundingClientRect().right)")
    assert len(ends) > 500 and max(ends) <= 390
    zooms = page.locator(".chart img").evaluate_all("all => all.map(one => one.width / one.naturalWidth)")
    assert min(zooms) * 12 >= 9  # the figures' type is 9 pt, or 12 px


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler's pdftotext")
def test_in_print_no_column_command_or_folded_table_is_lost(page, workspace, tmp_path):
    page.goto(study.report("small", workspace=workspace, out=tmp_path / "r.html").path.as_uri())
    page.pdf(path=tmp_path / "r.pdf", format="A4")
    printed = "".join(
        subprocess.check_output(["pdftotext", "-raw", tmp_path / "r.pdf", "-"], text=True).split()
    )
    for text in page.locator("tbody tr").evaluate_all(
        "all => all.flatMap(row => [...row.cells].map(c => c.textContent))"
    ):
        assert "".join(text.split()) in printed
    for line in "\n".join(page.locator("pre").all_text_contents()).splitlines():
        assert "".join(line.split()) in printed
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 703, "height": 1000})  # A4 within its margins
    assert page.evaluate("document.documentElement.scrollWidth") == 703


def test_the_most_confused_probes_come_from_every_split(record):
    card = record(ODD).result
    assert {card.probes["repeat"][at] for at in card.mistakes} == {0, 1}
    wrong = [at for at, rank in enumerate(card.ranks["method"]) if rank > 1]
    assert card.mistakes[0] == min(wrong, key=card.probes["margin"].__getitem__)
