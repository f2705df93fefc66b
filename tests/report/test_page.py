import os
import shutil
from html.parser import HTMLParser

import pytest
from report_samples import DRAFT, SPELT, awkward_report

from verify.claims.runner import Options, check
from verify.claims.targets import resolve
from verify.report.html import as_html

NAMED = """
from verify import MDP, Example
name = '<img src=x>&"\\\\'
Example(name, MDP([(name, name, name, 1, 1)], gamma=0)).claim(name)(lambda m: equal(m.solve().values, 2))
"""


class Parsed(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def test_names_stay_text_everywhere():
    page = as_html(awkward_report()).replace("<span><b>", "<span>")
    parsed = Parsed(page)
    assert SPELT in parsed.text
    assert "b" not in parsed.tags
    assert page.replace("\n", "").isprintable()


@pytest.fixture
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        (pytest.fail if "CI" in os.environ else pytest.skip)("this test needs chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page_file(tmp_path):
    (tmp_path / "draft.py").write_text(DRAFT + NAMED)
    report = check(resolve(["tied_greedy", str(tmp_path / "draft.py")], False), Options(detail=True))
    (tmp_path / "report.html").write_text(as_html(report), encoding="utf-8")
    return tmp_path / "report.html"


def test_the_page_reads_in_a_browser(page_file, browser):
    page, requests, complaints = browser.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(page_file.as_uri())
    assert (requests, complaints) == ([page_file.as_uri()], [])

    first = page.locator(".claim").first
    assert first.locator(".id").inner_text() == "draft::wrong"
    assert first.locator(".sides td").all_inner_texts() == ["1/2", "1"]
    sign, below, above = (part.bounding_box() for part in first.locator("munderover > *").all())
    assert above["y"] < sign["y"] < below["y"]

    # At t = 0 the outer discount is 1, so a single decision cannot tell the near miss apart.
    instances = page.locator(".matrix th[scope=col]").all_inner_texts()
    marks = dict(zip(instances, page.locator(".matrix tr:nth-child(2) td").all_inner_texts()))
    assert (marks["bandit"], marks["delay"], marks["trap"]) == ("=", "✗", "·")

    tied = page.locator("figure").first
    assert {"s", "a", "b"} <= set(tied.locator("svg text").all_text_contents())
    assert "the run stops" in tied.inner_text()
    assert "a cycle of period 2" in tied.inner_text()

    assert page.locator("img, script").count() == 0
    assert '<img src=x>&"\\' in page.locator("svg text").all_text_contents()
    links = page.eval_on_selector_all("a", "all => all.map(a => a.getAttribute('href'))")
    ids = page.eval_on_selector_all("[id]", "all => all.map(e => '#' + e.id)")
    assert links
    assert set(links) <= set(ids)
    assert len(ids) == len(set(ids))

    page.eval_on_selector_all("details", "all => all.forEach(d => d.open = true)")
    for width, scheme in [(1280, "light"), (360, "dark")]:
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        paper, ink = (
            page.eval_on_selector(selector, f"e => +getComputedStyle(e).{colour}.match(/\\d+/)[0]")
            for selector, colour in [("body", "backgroundColor"), ("svg text", "fill")]
        )
        assert (paper - ink if scheme == "light" else ink - paper) > 150
