import re

import pytest

from benchmarks.driving import FRUIT
from knn_ui.state import links

PLUMS = "weight,length,fruit\n" + "".join(
    f"{100 + i},{10 + i % 7},plum\n{400 + i},{30 + i % 5},melon\n" for i in range(30)
)
HOUSES = "land,price\n" + "".join(f"{1000 + 97 * i + i % 3},{2 + i * 0.11 + i % 4 / 10:.2f}\n" for i in range(40))


def regions(visitor):
    return visitor.figure("layout.images[0].source")


def drawn_curve(visitor):
    return visitor.page.locator(".knn-stage .shapelayer [data-index='0'] path").get_attribute("d")


def coordinates(visitor):
    return [float(value) for value in re.findall(r"= (-?[\d.]+)", visitor.answer)[:2]]


def k_shown(visitor):
    return int(visitor.page.get_by_label("k", exact=True).input_value())


def test_it_opens_finished_and_fits_a_laptop(visit):
    visitor = visit(FRUIT)
    assert "watermelon" in visitor.answer and "3 of 5 votes" in visitor.answer
    for part in (".knn-controls", ".knn-stage", ".knn-answer", ".knn-k-chart"):
        box = visitor.page.locator(part).bounding_box()
        assert box["y"] + box["height"] <= 768 and box["x"] + box["width"] <= 1366
    assert "papaya" in visitor.set("Scaling", "none").answer.split("votes")[0]


def test_queries_are_placed_dragged_typed_selected_and_removed(visit):
    visitor = visit(FRUIT).click_at(150, 80)
    assert visitor.answer.count("Query E") == 1
    assert coordinates(visitor) == pytest.approx([150, 80], abs=2)
    assert coordinates(visitor.drag((150, 80), (900, 35))) == pytest.approx([900, 35], abs=2)
    assert "papaya" in visitor.answer
    assert coordinates(visitor.press("Values").set("weight (g)", "250.5"))[0] == 250.5
    assert "Query A" in visitor.click_at(300, 50).answer
    visitor.press("Remove this query")
    assert visitor.page.locator(".knn-stage .knn-pin").all_inner_texts() == list("BCDE")


def test_zoom_survives_changes_and_the_regions_follow_it(visit):
    visitor = visit(FRUIT)
    whole = visitor.figure("layout.xaxis.range")
    visitor.page.mouse.move(*visitor.pixel(500, 55))
    visitor.page.mouse.wheel(0, -400)
    visitor.page.wait_for_timeout(400)
    left, right = visitor.settle().press("Zoom in").figure("layout.xaxis.range")
    assert right - left < 0.6 * (whole[1] - whole[0])
    before = regions(visitor)
    visitor.set("k", "30").set("Distance", "manhattan").open_page("Data").open_page("Explore")
    assert visitor.figure("layout.xaxis.range") == pytest.approx([left, right])
    assert visitor.figure("layout.images.map((image) => [image.x, image.sizex])[0]") == pytest.approx(
        [left, right - left]
    )
    assert regions(visitor) != before and k_shown(visitor) == 30
    assert visitor.press("Show all rows").figure("layout.xaxis.range") == pytest.approx(whole)


def test_the_picture_follows_a_drag_along_the_k_chart_and_the_keyboard(visit):
    visitor = visit(FRUIT)
    box, mouse = visitor.page.locator(".knn-track").bounding_box(), visitor.page.mouse
    seen = {regions(visitor)}
    mouse.move(box["x"] + 100, box["y"] + 60)
    mouse.down()
    for share in (0.5, 0.7, 1):
        mouse.move(box["x"] + share * box["width"], box["y"] + 60, steps=4)
        seen.add(regions(visitor.settle()))
        assert f"of {k_shown(visitor)} votes" in visitor.answer
    mouse.up()
    assert len(seen) == 4 and k_shown(visitor.settle()) == 400
    visitor.page.get_by_role("slider", name="k, on the chart").press("Home")
    visitor.page.keyboard.press("ArrowRight")
    assert "of 2 votes" in visitor.settle().answer
    assert "of 2 votes" in visit(visitor.page.url).answer


def test_play_sweeps_k(visit):
    visitor = visit(FRUIT)
    visitor.page.get_by_label("Play through every k").click()
    visitor.page.wait_for_function("() => document.querySelector('.knn-k-number').value >= 8")
    visitor.press("Play through every k")
    assert k_shown(visitor) >= 8 and f"of {k_shown(visitor)} votes" in visitor.answer


def test_uploads_get_regions_a_curve_and_a_k_chart(visit):
    visitor = visit(FRUIT).upload("fruit.csv", PLUMS.encode())
    assert "melon" in visitor.click_at(380, 28).answer.split("votes")[0]
    visitor.upload("houses.csv", HOUSES.encode()).click_at(3000, 3)
    assert "mean of 5 neighbours" in visitor.answer
    curve = drawn_curve(visitor)
    scores = visitor.figure("data[0].y", ".knn-k-chart")
    assert drawn_curve(visitor.set("k", "2")) != curve
    assert visitor.set("Weighting", "distance").figure("data[0].y", ".knn-k-chart") != scores
    visitor.upload("broken.csv", b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    assert "broken.csv" in visitor.page.get_by_role("alert").first.inner_text()
    assert "land" in visitor.answer and k_shown(visitor) == 2


def test_draw_a_dataset_undo_and_open_its_link_in_a_fresh_browser(visit):
    visitor = visit(FRUIT).choose("Dataset", "Blank canvas: classes")
    visitor.drag((1, 2), (4, 3)).press("birch").drag((6, 8), (9, 7))
    drawn = visitor.figure("data.flatMap((trace) => trace.x)")
    assert len(visitor.drag((6, 2), (9, 2)).figure("data.flatMap((trace) => trace.x)")) > len(drawn) > 10
    assert visitor.press("Undo").figure("data.flatMap((trace) => trace.x)") == drawn
    visitor.press("Query").click_at(7, 9)
    assert "birch" in visitor.answer.split("votes")[0]
    other = visit(visitor.page.url)
    assert (other.answer, regions(other)) == (visitor.answer, regions(visitor))


def test_compare_marks_where_two_settings_disagree(visit):
    visitor = visit(FRUIT).press("Compare")
    assert visitor.page.locator(".knn-rival svg image").count() == 2
    assert "disagree: 0.0%" not in visitor.page.locator(".knn-legend").inner_text()
    assert "disagree: 0.0%" in visitor.set("Compared k", "5").page.locator(".knn-legend").inner_text()


@pytest.mark.parametrize(("kind", "start"), [("PNG", b"\x89PNG"), ("SVG", b"<svg")])
def test_the_picture_saves(visit, kind, start):
    visitor = visit(FRUIT).press("View")
    with visitor.page.expect_download() as download:
        visitor.press(f"Save the picture as {kind}")
    content = download.value.path().read_bytes()
    assert content.startswith(start) and len(content) > 30_000


def test_an_upload_is_shared_by_file_and_never_by_link(visit):
    visitor = visit(FRUIT).upload("fruit.csv", PLUMS.encode()).click_at(200, 20).set("k", "3").press("Share")
    with visitor.page.expect_download() as download:
        visitor.page.get_by_role("button", name="Save to a file").click()
    other = visit(visitor.page.locator("[role=dialog] code").first.inner_text())
    assert "uploaded data" in other.page.locator(".knn-notice").inner_text()
    assert "plum" not in other.page.content() and k_shown(other) == 3
    assert other.upload("scene.knn", download.value.path().read_bytes()).answer == visitor.answer


def test_a_damaged_link_says_so_and_opens_the_default_scene(visit):
    visitor = visit(visit(FRUIT).set("k", "9").page.url[:-9])
    assert "cut short" in visitor.page.locator(".knn-notice").inner_text()
    assert "of 3 votes" in visitor.answer and "cat" in visitor.answer


def test_the_presenter_view_travels_in_the_link(visit):
    visitor = visit(FRUIT).press("Present").set("Hide the answer until it is revealed", True).press("Start presenting")
    projector = visit(visitor.page.url, width=1920, height=1080)
    assert "watermelon" not in projector.answer and not projector.page.get_by_label("Distance", exact=True).count()
    assert "watermelon" in projector.press("Reveal the answer").answer
    size = projector.page.locator(".knn-verdict strong").evaluate("(e) => parseFloat(getComputedStyle(e).fontSize)")
    assert size >= 48


def test_a_phone_can_tap_and_still_scroll(visit):
    visitor = visit(FRUIT, width=360, height=740, has_touch=True, is_mobile=True)
    x, y = visitor.pixel(800, 35)
    visitor.page.touchscreen.tap(x, y)
    assert coordinates(visitor.settle()) == pytest.approx([800, 35], abs=6)
    main = visitor.page.get_by_test_id("stMain")
    assert main.evaluate("(e) => e.scrollWidth") <= 360
    x, y = visitor.pixel(200, 35)
    touch = visitor.page.context.new_cdp_session(visitor.page)
    for kind, up in [("Start", 0), *(("Move", 15 * step) for step in range(1, 10)), ("End", None)]:
        points = [] if up is None else [{"x": x, "y": y - up}]
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    assert "Query E" in visitor.settle().answer and main.evaluate("(e) => e.scrollTop") > 50


def rows_drawn(visitor):
    return visitor.figure("data.flatMap((trace) => trace.x)")


def linked(visitor):
    visitor.page.wait_for_timeout(250)
    return links.unpack(visitor.page.evaluate("new URLSearchParams(location.search).get('scene')"))


def test_a_drawing_comes_back_after_another_dataset_adjust_or_a_lesson(visit):
    visitor = visit(FRUIT).press("Draw").drag((0, 80), (200, 85))
    drawn = rows_drawn(visitor)
    assert len(rows_drawn(visitor.choose("Dataset", "Moons"))) == 300
    assert "Drawing 1: Fruit" in visitor.page.locator(".knn-notice").inner_text()
    assert rows_drawn(visitor.choose("Dataset", "Drawing 1: Fruit")) == drawn
    visitor.press("Adjust").page.get_by_role("textbox", name="Rows").fill("60")
    visitor.page.keyboard.press("Enter")
    visitor.page.get_by_text("Drawing 2: Fruit").wait_for()
    visitor.page.keyboard.press("Escape")
    assert rows_drawn(visitor.settle().choose("Dataset", "Drawing 2: Fruit")) == drawn
    visitor.open_page("Lessons").press("Just show me").press("Open in Explore")
    assert rows_drawn(visitor.choose("Dataset", "Drawing 3: Fruit")) == drawn


@pytest.mark.parametrize("width", [1366, 360])
def test_the_picture_holds_still_under_a_first_stroke(visit, width):
    visitor = visit(FRUIT, width=width).choose("Dataset", "Blank canvas: classes")
    before = visitor.pixel(2, 2)
    assert "one class" in visitor.drag((1, 2), (4, 3)).page.locator(".knn-notice").inner_text()
    assert visitor.pixel(2, 2) == before


def test_a_quick_stroke_misses_nothing_and_the_keyboard_undoes_it(visit):
    visitor = visit(FRUIT).choose("Dataset", "Blank canvas: curve").drag((1, 1), (3, 2))
    visitor.page.keyboard.press("ControlOrMeta+z")
    assert rows_drawn(visitor.settle().press("Add")) == []
    for x in (3, 5, 7):
        visitor.click_at(x, 5)
    assert rows_drawn(visitor.press("Erase").drag((1, 5), (9, 5), steps=1)) == []
    visitor.page.keyboard.press("ControlOrMeta+z")
    assert len(rows_drawn(visitor.settle())) == 3


def test_the_wheel_zooms_over_a_pin_and_a_refused_zoom_goes_back(visit):
    visitor = visit(FRUIT).click_at(150, 80)
    right = visitor.figure("layout.xaxis.range[1]")
    visitor.page.mouse.wheel(0, -400)
    visitor.page.wait_for_function(f"() => document.querySelector('.knn-plot').layout.xaxis.range[1] < {right - 20}")
    visitor.page.wait_for_timeout(200)
    kept = visitor.settle().figure("layout.xaxis.range")
    visitor.page.evaluate("Plotly.relayout(document.querySelector('.knn-plot'), {'xaxis.range': [9, 9 + 1e-12]}) && 0")
    assert "too narrow" in visitor.settle().page.locator(".knn-notice").inner_text()
    assert visitor.figure("layout.xaxis.range") == kept == list(linked(visitor).view[:2])


def test_sharing_while_k_plays_shares_the_k_on_screen(visit):
    visitor = visit(FRUIT)
    visitor.page.get_by_label("Play through every k").click()
    visitor.page.wait_for_function("() => document.querySelector('.knn-k-number').value >= 9")
    link = visitor.press("Share").page.locator("[role=dialog] code").first.inner_text()
    shown = int(visitor.page.locator(".knn-k-number").input_value())
    assert links.unpack(link.partition("scene=")[2]).settings.k == shown == linked(visitor).settings.k


def test_a_slider_brought_back_to_where_it_began_leaves_nothing_behind(visit):
    visitor = visit(FRUIT).set("k", "1")
    box, mouse = visitor.page.locator(".knn-k-slider").bounding_box(), visitor.page.mouse
    mouse.move(box["x"] + 6, box["y"] + box["height"] / 2)
    mouse.down()
    for across in (box["width"], 0):
        mouse.move(box["x"] + across, box["y"] + box["height"] / 2)
        visitor.settle()
    mouse.up()
    assert linked(visitor.settle()).settings.k == 1
    assert k_shown(visitor.press("★ Best k: 3")) == 3


def test_many_queries_leave_the_answer_where_it_is(visit):
    visitor = visit(FRUIT)
    top = visitor.page.locator(".knn-verdict").bounding_box()["y"]
    for x in range(0, 1000, 80):
        visitor.page.mouse.click(*visitor.pixel(x, 32))
    assert visitor.settle().page.locator(".knn-verdict").bounding_box()["y"] == top
    assert coordinates(visitor.set("Selected query", "B")) == [700, 40]


def saved(visitor, what):
    with visitor.page.expect_download() as download:
        visitor.press(f"Save the {what} as SVG")
    return download.value.path().read_text(encoding="utf-8")


def test_saved_pictures_and_charts_can_be_read_alone(visit):
    visitor = visit().choose("Dataset", "Iris").set("k", "8").set("Scaling", "none").press("Compare").press("View")
    picture = saved(visitor.set("Compare with a linear model", True), "picture")
    for words in (
        "Euclidean, votes: equal, scaling: none<",
        "setosa",
        "30 validation",
        "misclassified",
        "they disagree",
    ):
        assert words in picture
    assert "A slice of the 4-column model" in picture and "logistic regression" in picture
    chart = saved(visitor.set("What the chart shows", "true"), "chart")
    assert all(f">{words}<" in chart for words in ("Error", "leave-one-out", "logistic regression"))


CONTROLS = """() => [...document.querySelectorAll("a[href], button, input, select, summary, [role=slider], .knn-help")]
    .filter((each) => each.checkVisibility({ visibilityProperty: true }) && each.getBoundingClientRect().width > 2)
    .filter((each) => !each.closest("[aria-hidden=true]")).length"""


def test_the_first_screen_is_calm_and_leads_to_the_lessons(visit):
    visitor = visit()
    step, shown = visitor.page.locator(".knn-intro [aria-current]"), visitor.page.locator(".knn-board").inner_text()
    assert visitor.page.evaluate(CONTROLS) <= 22 and "letting them vote" in shown
    assert "√" not in shown and "leave-one-out" not in shown and "Click" in step.inner_text()
    visitor.click_at(3, 3).page.get_by_text("The arithmetic").click()
    assert "Drag k" in step.inner_text() and "√" in visitor.set("k", "4").click_at(7, 4).answer
    assert visit(visitor.page.url).page.locator(".knn-intro").is_visible()
    assert "/lessons" in visitor.press("Take the lessons").page.url
    visitor.open_page("Explore").press("More controls").page.reload()
    assert "of 4 votes" in visitor.settle().set("Distance", "manhattan").answer


def test_a_menu_stays_open_and_a_field_selected_when_a_reply_arrives(visit):
    visitor = visit(FRUIT).press("Present").press("Start presenting").press("Show")
    for control in ("Distance", "Compare", "Scaling"):
        assert visitor.set(f"Show {control}", True).page.get_by_label(f"Show {control}").is_visible()
    box = visitor.page.get_by_label("k", exact=True)
    box.select_text()
    visitor.page.get_by_label("Distance", exact=True).dispatch_event("change")
    visitor.page.get_by_role("button", name="Best k").dispatch_event("click")
    visitor.settle().page.keyboard.type("7\n")
    assert k_shown(visitor.settle()) == 7


FAINTEST_BUTTON = """() => {
    const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
    const light = (colours) => {
        for (pen.fillStyle of colours) pen.fillRect(0, 0, 1, 1);
        const linear = (v) => (v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4);
        const [red, green, blue] = [...pen.getImageData(0, 0, 1, 1).data].map((v) => linear(v / 255));
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
    };
    const behind = (each) => (each ? [...behind(each.parentElement), getComputedStyle(each).backgroundColor] : []);
    return [...document.querySelectorAll(":is(button, summary):not(:disabled), :is(button, summary):not(:disabled) *")]
        .filter((each) => each.checkVisibility() && [...each.childNodes].some((node) => node.data?.trim()))
        .map((each) => {
            const ratio = light([...behind(each), getComputedStyle(each).color]) / light(behind(each));
            return [Math.max(ratio, 1 / ratio), each.textContent];
        }).sort((a, b) => a[0] - b[0])[0];
}"""


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_every_button_can_be_read(visit, theme):
    visitor = visit(FRUIT, color_scheme=theme).press("Draw")
    for page in ("Explore", "Data", "Evaluate", "Predict", "Lessons"):
        contrast, words = visitor.open_page(page).page.evaluate(FAINTEST_BUTTON)
        assert contrast >= 4.5, (page, words)


def test_a_phones_drawer_closes_once_a_page_is_chosen(visit):
    visitor = visit(FRUIT, width=360, height=740, has_touch=True, is_mobile=True)
    visitor.page.get_by_test_id("stExpandSidebarButton").tap()
    visitor.page.get_by_test_id("stSidebarNavLink").filter(has_text="Lessons").tap()
    visitor.page.get_by_text("Step 1 of").wait_for()
    assert visitor.settle().page.get_by_test_id("stSidebar").get_attribute("data-collapsed") == "true"
