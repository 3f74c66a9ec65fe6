"""The lessons, as a student takes them."""

from urllib.parse import parse_qs, urlsplit

from benchmarks.driving import Visitor, serving
from knn_ui.lessons.reading import OWN_FOLDER, read_course

COURSE = read_course()


def button(visitor, key):
    return visitor.page.locator(f".st-key-{key} button:visible")


def words(visitor):
    return " ".join(visitor.page.locator(".st-key-lesson_room").inner_text().split())


def address(visitor):
    query = parse_qs(urlsplit(visitor.page.url).query)
    return query["lesson"][0], query["step"][0]


def on_screen(visitor, selector):
    return visitor.page.locator(selector).first.evaluate("""(element) => {
        const box = element.getBoundingClientRect(), [x, y] = [box.left + box.width / 2, box.bottom - 3];
        return box.top >= 0 && box.right <= innerWidth && element.contains(document.elementFromPoint(x, y));
    }""")


def test_a_student_finishes_every_lesson(visit):
    visitor = visit("lessons")
    places = [(name, key) for name, lesson in COURSE.lessons.items() for key in lesson.steps]
    for number, (name, key) in enumerate(places):
        step = COURSE.lessons[name].steps[key]
        assert address(visitor) == (name, key)
        assert not (step.covered and ("votes," in visitor.answer or "mean of" in visitor.answer)), key
        for selector in (".knn-step-title", ".st-key-lesson_guesses", ".knn-stage"):
            assert on_screen(visitor, selector), (key, selector)

        chosen = number % len(step.guesses)
        button(visitor, f"guess_{chosen}").click()
        visitor.page.wait_for_selector(".st-key-lesson_other" if step.guesses[chosen].reply else ".st-key-lesson_right")
        visitor.settle()
        assert on_screen(visitor, ".st-key-lesson_try"), key
        assert "You changed the picture" not in words(visitor), key
        assert visitor.page.locator(".stAlert, .katex-error").count() == 0, key
        if step.figure:
            visitor.page.wait_for_selector(".st-key-lesson_figure .trace")
        if number + 1 < len(places):
            button(visitor, "next").click()
            visitor.page.wait_for_selector(".st-key-lesson_guesses")
            visitor.settle()
    assert "To remember" in words(visitor)


def test_the_text_owns_up_to_a_changed_picture_and_explore_keeps_an_upload(visit):
    visitor = visit()
    visitor.upload(
        "mine.csv", b"a,b,kind\n" + b"".join(b"%d.5,%d,%c\n" % (i, i * 7 % 5, b"xy"[i % 2]) for i in range(12))
    )
    visitor.page.keyboard.press("Escape")
    visitor.open_page("Lessons")
    button(visitor, "step_4").click()
    visitor.settle().press("Just show me")
    assert "watermelon 3 of 5" in " ".join(visitor.answer.split())

    visitor.set("k", "3")
    assert "banana 2 of 3" in " ".join(visitor.answer.split())
    assert "You changed the picture. The text is about: 400 training rows, query D, k = 5" in words(visitor)
    visitor.page.get_by_role("button", name="Reset").click()
    assert "3 of 5" in visitor.settle().answer
    assert "You changed the picture" not in words(visitor)

    visitor.set("k", "3").press("Open in Explore")
    visitor.page.wait_for_selector(".st-key-dataset_bar")
    assert "2 of 3" in visitor.settle().answer
    assert "lesson=" not in visitor.page.url
    assert "a = " in visitor.choose("Dataset", "Your file: mine.csv").answer


def test_by_touch_on_a_phone(visit):
    visitor = visit("lessons?lesson=scaling&step=who-flips", width=360, height=740, has_touch=True, is_mobile=True)
    assert "papaya" in visitor.answer
    button(visitor, "guess_1").tap()
    visitor.page.wait_for_selector(".st-key-lesson_right")
    assert "watermelon 3 of 5" in " ".join(visitor.settle().answer.split())
    visitor.page.locator(".knn-stage").evaluate("(picture) => picture.scrollIntoView({ block: 'center' })")
    visitor.page.touchscreen.tap(*visitor.pixel(350, 75))
    assert "Query E" in visitor.settle().answer
    assert visitor.page.get_by_test_id("stMain").evaluate("(page) => page.scrollWidth <= page.clientWidth")
    button(visitor, "next").tap()
    visitor.page.wait_for_selector(".st-key-lesson_guesses")
    assert address(visitor.settle()) == ("scaling", "real-wine")
    assert on_screen(visitor, ".knn-step-title")


def test_deep_links_on_a_cold_server_beside_a_faulty_file(browser, tmp_path):
    (tmp_path / "8-mine.toml").write_text('title = "Mine"\ntakeaway = "None."\n[[steps]]\ntitle = "One"\n')
    with serving(env={OWN_FOLDER: str(tmp_path)}) as server:
        visitor = Visitor(browser, server.url).go("lessons?lesson=regression&step=flat-ends")
        assert "8,000 sq ft" in words(visitor)
        assert "8-mine.toml, step 1" in visitor.page.locator(".stAlert").inner_text()
        visitor.go("lessons?lesson=regression&step=nowhere")
        assert "does not have" in visitor.page.locator(".stAlert").first.inner_text()
        assert address(visitor) == ("regression", "the-mean")
        visitor.page.context.close()
