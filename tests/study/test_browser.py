"""A study in a real browser."""

import re
import threading
import wave
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from matplotlib.figure import Figure
from playwright.sync_api import expect
from werkzeug import serving

from pairrank.study import chair
from pairrank.study.documents import Document
from pairrank.study.export import export_csv
from tests.helpers import run
from tests.study.helpers import exported

DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 700}


@pytest.fixture
def page(browser):
    """A page on which no script may fail."""
    with browser.new_context(viewport=DESKTOP) as context:
        errors = []
        context.on("weberror", lambda error: errors.append(error))
        yield context.new_page()
        assert not errors


@pytest.fixture
def serve(make_site):
    """As `make_server`, in a thread, which starts sooner."""
    with ExitStack() as stack:

        def start(**options):
            site = make_site(**options)
            server = stack.enter_context(serving.make_server("127.0.0.1", 0, site.client.application, True))
            threading.Thread(target=server.serve_forever, args=[0.01]).start()
            stack.callback(server.shutdown)
            address = f"http://127.0.0.1:{server.port}"
            return SimpleNamespace(folder=site.folder, link=address + site.link("ana"), chair=address + site.chair)

        yield start


def on_pair(page, number):
    expect(page).to_have_title(re.compile(f"^Pair {number} of"))
    page.wait_for_load_state()


def shown(page):
    return page.locator(".reading").all_inner_texts()


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_whole_study_from_a_judges_link_to_the_chairs_report(make_server, page):
    server = make_server(items=["Alder", "Birch", "Cedar", "Damson"], votes_per_judge=6, top=2, public=True)
    links, requests, complaints = server.links(), [], []
    page.on("request", lambda request: requests.append((request.url, request.headers.get("referer"))))
    page.on("console", lambda message: complaints.append(message.text))

    page.goto(links["ana"])
    for number in range(1, 7):
        on_pair(page, number)
        left, right = shown(page)
        page.keyboard.press("ArrowLeft" if left < right else "b")
    expect(page.get_by_role("heading")).to_have_text("Thank you")

    page.goto(links[chair.OPEN_LINK])
    press(page, "Start")
    for number in range(1, 7):
        if number == 3:
            page.goto(links[chair.OPEN_LINK])
            press(page, "Continue")
            page.get_by_label("Comment").fill("<b>Bolder</b>")
        on_pair(page, number)
        left, right = shown(page)
        press(page, "Choose A" if left < right else "Choose B")

    run("study", "close", server.folder)
    page.goto(links["chair"])
    expect(page.locator("header")).to_contain_text("12 votes on 4 items. 2 of 3 judges finished.")
    expect(page.get_by_role("listitem")).to_contain_text(["Alder", "Birch"])
    expect(page.get_by_role("blockquote")).to_have_text("<b>Bolder</b>")
    with page.expect_download() as download:
        page.get_by_role("link", name="Export the votes").click()
    assert download.value.path().read_bytes().decode() == export_csv(server.folder)
    page.set_viewport_size(PHONE)
    assert fits(page)
    page.get_by_role("link", name="Report").click()
    expect(page.locator("body")).to_contain_text("Damson")
    page.wait_for_function("[...document.images].every(image => image.naturalWidth)")
    assert all(url.startswith((server.address, "data:")) and not referer for url, referer in requests)
    assert not complaints


def test_undo_skip_conflict_the_back_button_and_a_second_tab(serve, page):
    server = serve(items="ABCDEFGH")
    link, tab = server.link, page.context.new_page()
    tab.goto(link)
    page.goto(link)
    first = shown(page)
    page.get_by_label("Comment").press_sequentially("a bit")  # Three of these letters are shortcuts.
    press(page, "Tie")
    press(tab, "Choose A")
    expect(tab.get_by_role("alert")).to_contain_text("already voted")
    page.go_back()
    on_pair(page, 2)
    assert [(row["winner"], row["comment"]) for row in exported(server.folder)] == [("tie", "a bit")]

    page.keyboard.press("u")
    on_pair(page, 1)
    assert (shown(page), page.get_by_label("Comment").input_value(), exported(server.folder)) == (first, "a bit", [])
    press(page, "Skip this pair")
    barred = shown(page)[1]
    page.get_by_text("Conflict of interest").click()
    press(page, "Conflict with B")
    page.goto(server.chair)
    expect(page.get_by_role("row", name="ana")).to_contain_text(f"'{barred}'")


def test_stray_clicks_and_keys_cast_no_vote_and_tab_and_enter_do(serve, page):
    server = serve()
    page.goto(server.link)
    page.evaluate("addEventListener('submit', event => { window.sent = true; event.preventDefault() })")
    page.get_by_role("button", name="Choose A").hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.keyboard.press("Control+b")
    page.get_by_label("Shortcut keys").uncheck()
    page.keyboard.press("t")
    assert page.evaluate("window.sent") is None

    page.reload()
    expect(page.get_by_label("Shortcut keys")).not_to_be_checked()
    for _ in range(8):
        page.keyboard.press("Tab")
    expect(page.get_by_role("button", name="Choose A")).to_be_focused()
    page.keyboard.press("Enter")
    on_pair(page, 2)


def test_the_page_works_without_scripts_and_stacks_on_a_phone(serve, browser):
    server = serve(items=["x" * 300, "y " * 300])
    with browser.new_context(java_script_enabled=False, viewport=DESKTOP) as context:
        page = context.new_page()
        page.goto(server.link)
        left, right = (page.get_by_role("region", name=f"Item {letter}") for letter in "AB")
        assert left.bounding_box()["y"] == right.bounding_box()["y"]
        page.set_viewport_size(PHONE)
        assert left.bounding_box()["y"] + left.bounding_box()["height"] < right.bounding_box()["y"]
        assert fits(page)
        press(page, "Choose B")
    assert [row["winner"] for row in exported(server.folder)] == ["right"]


def test_each_kind_of_document_loads_and_none_runs_a_script(serve, page, tmp_path):
    figure = Figure()
    figure.text(0.1, 0.5, "An application")
    for suffix in (".pdf", ".png"):
        figure.savefig(tmp_path / f"a{suffix}")
    with wave.open(str(tmp_path / "a.wav"), "wb") as sound:
        sound.setparams((1, 1, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(8000))
    script = "<script>window.ran = true</script>"
    items = [Document(suffix, suffix, tmp_path / f"a{suffix}") for suffix in (".pdf", ".png", ".wav")]
    items += [
        Document("svg", ".svg", f'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9">{script}</svg>'),
        Document("markdown", ".md", f"**Bold** {script}"),
        Document("text", ".txt", script),
    ]
    link, tab, kinds = serve(items=items).link, page.context.new_page(), []
    complaints = []
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(link)
    for number in (1, 2, 3):
        on_pair(page, number)
        for element in page.locator(".pane :is(object, img, audio, strong, .text)").all():
            kinds.append(element.evaluate("element => element.localName"))
            if kinds[-1] == "object" and page.evaluate("navigator.pdfViewerEnabled"):
                expect(element.get_by_role("link")).to_be_hidden()
            elif kinds[-1] in ("img", "audio"):
                expect(element).to_have_js_property(*(("complete", True) if kinds[-1] == "img" else ("duration", 1)))
                assert element.evaluate("element => element.naturalWidth !== 0")
        for side in ("left", "right"):
            url = page.request.get(f"{link}/next").json()[side]["url"]
            if page.request.head(url).headers["content-type"].startswith(("image", "text")):
                tab.goto(url)
                assert tab.evaluate("window.ran") is None
        assert page.evaluate("window.ran") is None
        press(page, "Tie")
    assert sorted(kinds) == ["audio", "div", "img", "img", "object", "strong"]
    assert not [text for text in complaints if "Content Security Policy" in text]


def test_a_browser_that_cannot_embed_a_pdf_gets_a_link_to_each(serve, page):
    page.add_init_script("Object.defineProperty(navigator, 'pdfViewerEnabled', {value: false})")
    page.set_viewport_size(PHONE)
    page.goto(serve(items=[Document(name, ".pdf", "%PDF-1.4") for name in "xy"]).link)
    for letter in "AB":
        expect(page.get_by_role("link", name=f"Read {letter}")).to_be_in_viewport()


def test_the_dashboard_keeps_itself_up_to_date(serve, page):
    server = serve()
    page.clock.install()
    page.goto(server.chair)
    run("study", "add", server.folder, "--judge", "Ines")
    page.clock.fast_forward(31_000)
    expect(page.get_by_role("rowheader")).to_have_text(["ana", "bo", "Ines"])
