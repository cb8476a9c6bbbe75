"""The docs agree with the source and with each other."""

import re
import runpy

import pytest

import study
from tests.parts.pages import DOCS

PAGES = sorted([*DOCS.parent.glob("*.md"), *DOCS.rglob("*.md")])


def prose(page):
    return re.sub("```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    titles = re.findall("^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_the_api_reference_is_current_and_has_every_public_name():
    page = (DOCS / "api.md").read_text()
    assert page == runpy.run_path(str(DOCS / "make_api.py"))["page"](), "run `make docs`"
    assert {name.lower() for name in study.__all__} <= anchors(DOCS / "api.md")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_its_heading(page):
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        file, _, anchor = target.partition("#")
        path = page.parent / file if file else page
        assert path.exists(), target
        assert not anchor or anchor in anchors(path), target
