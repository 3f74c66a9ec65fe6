import numpy as np
import pandas as pd
import pytest
from analyst import card, cells, click, csv, fill, homes, passengers, see_on_explore, text, verdict

import knn_core as knn
from benchmarks.driving import FRUIT
from knn_core.datasets import Recipe, load

PLAIN = {"k": 5, "metric": "euclidean", "weights": "uniform", "column_weights": {}}


def score(visitor):
    return text(visitor, ".knn-score strong")


def change_k(visitor, k):
    click(visitor, "Change").page.get_by_label("k", exact=True).fill(str(k))
    visitor.page.keyboard.press("Enter")
    visitor.settle().page.keyboard.press("Escape")
    return visitor.settle()


def test_built_in_data_is_plain_until_tuned_and_one_click_goes_back(visit):
    table = load(Recipe("wine"))
    plain, tuned = knn.fit_table(table, "cultivar", **PLAIN), knn.fit_table(table, "cultivar")
    visitor = click(visit("data"), "Wine").open_page("Evaluate")
    assert "Plain KNN" in card(visitor, "model") and score(visitor) == f"{plain.score:.1%}"
    assert [
        list(map(int, row[1:])) for row in cells(visitor, "Confusion matrix")
    ] == plain.held_out.scores.confusion.tolist()
    curve = knn.evaluate(plain.problem, plain.settings).curve
    assert "from {} to {} ".format(*curve.good_ks) in card(visitor, "closer")
    click(visitor, "k against distance", "tab").page.locator(".st-key-k_map").get_by_text("Mahalanobis").wait_for()

    click(visitor, "Find the best settings")
    assert f"k = {tuned.settings.k}\n" in card(visitor, "model") and score(visitor) == f"{tuned.score:.1%}"
    assert text(visitor, ".st-key-card_say .knn-bars span") == knn.column_sway(tuned.model)["column"][0]
    click(visitor, "Change").choose("Distance", "Minkowski").page.keyboard.press("Escape")
    assert "Your settings" in card(visitor, "model") and "Minkowski p = 2" in card(visitor, "model")
    assert "The trend" in text(visitor.open_page("Explore"), ".knn-legend")
    assert "The trend" not in text(click(visitor, "Back to plain KNN"), ".knn-legend")
    assert score(visitor.open_page("Evaluate")) == f"{plain.score:.1%}"


def test_an_upload_is_tuned_again_for_a_new_target_but_chosen_settings_stay(visit):
    content = csv(passengers(150, 3))
    table = knn.read_table(content)
    visitor = visit().upload("list.csv", content).choose("Target", "Saved").open_page("Evaluate")
    assert "Tuned for this table" in card(visitor, "model")
    assert score(visitor) == f"{knn.fit_table(table, 'Saved').score:.1%}"
    visitor.open_page("Explore").choose("Target", "Port").open_page("Evaluate")
    assert score(visitor) == f"{knn.fit_table(table, 'Port').score:.1%}"
    assert "No better than always guessing" in card(visitor, "score")

    visitor.open_page("Explore").choose("Target", "Saved").set("k", "7").set("k", "5").open_page("Evaluate")
    assert "Plain KNN" in card(visitor, "model")
    assert score(visitor) == f"{knn.fit_table(table, 'Saved', **PLAIN).score:.1%}"


@pytest.mark.parametrize(("frame", "target"), [(passengers(150, 4), "Saved"), (homes(80, 1), "price")])
def test_a_mistake_has_the_same_answer_in_the_list_the_panel_and_on_explore(visit, frame, target):
    visitor = visit("data").upload("rows.csv", csv(frame)).choose("Target", target).open_page("Evaluate")
    click(visitor, "Worst mistakes", "tab")
    listed = cells(visitor, "Worst mistakes")
    line, *_, actual, predicted, _, _ = listed[2]
    if target == "Saved":
        (_, _, missed), (_, alarms, _) = cells(visitor, "Confusion matrix")
        assert len(listed) == min(int(missed) + int(alarms), 20) and listed[2][1] == frame["Name"][int(line) - 2]
    assert actual == str(frame[target][int(line) - 2]).removesuffix(".0") != predicted
    visitor.page.locator("tr[data-event]").nth(2).click()
    here = verdict(visitor.settle())
    assert f"line {line} " in visitor.answer.lower() and here[0].split()[0] == predicted
    before = score(visitor)
    assert verdict(see_on_explore(visitor)) == here
    assert score(visitor.open_page("Evaluate")) == before


def test_rare_classes_can_be_tuned_for(visit):
    frame = homes(300, 5)
    frame["price"] = ["dear" if price > 570 else "usual" if price > 300 else "cheap" for price in frame["price"]]
    visitor = visit("data").upload("homes.csv", csv(frame)).open_page("Evaluate")
    balanced = knn.fit_table(frame, "price", rare_classes=True).held_out.scores.balanced_accuracy
    assert f"{balanced:.1%}\nbalanced accuracy" in card(click(visitor, "Tune for rare classes"), "score")
    assert "Tuned for rare classes" in card(visitor, "model") and "balanced accuracy" in card(visitor, "closer")


def test_the_target_is_asked_for_then_the_kind_of_new_rows_and_a_leak_is_left_out(visit):
    rng = np.random.default_rng(0)
    who = np.arange(180) // 6
    frame = pd.DataFrame({"patient": [f"P{n}" for n in who], "year": 2001 + np.arange(180) % 6})
    frame = frame.assign(left=rng.normal(size=30)[who] + rng.normal(size=180) / 9, right=rng.normal(size=180)).round(3)
    frame = frame.assign(pulse=rng.normal(size=30)[who].round(2), both=(frame.left + frame.right).round(3))
    frame = frame[["patient", "year", "left", "right", "both", "pulse"]]
    visitor = visit("data").upload("visits.csv", csv(frame)).open_page("Evaluate")
    assert "Which column do you want to predict?" in text(visitor) and "Honest score" not in text(visitor)
    assert "'left' and 'right' add up to 'both'" in card(click(visitor, "both"), "score")

    def expected(**asked):
        return f"{knn.fit_table(frame, 'both', features=['patient', 'year', 'pulse'], **asked).score:.3f}"

    assert score(click(visitor, "Leave them out")) == expected()
    assert "a new patient" in card(visitor, "score") and "add up" not in card(visitor, "score")
    assert "On rows like these" in card(visitor, "score")
    assert score(fill(visitor, "New rows will be", "time")) == expected(time="year")
    fill(fill(visitor, "New rows will be", "hold_out"), "Their value", "2005")
    assert score(visitor) == expected(hold_out=("year", 2005))
    assert "30 validation" in text(visitor.open_page("Explore"), ".knn-legend")


def test_a_cut_off_follows_the_slider_or_the_costs_and_applies_on_explore(visit):
    frame = passengers(300, 1)
    usual = knn.fit_table(knn.read_table(csv(frame)), "Saved")
    visitor = visit("data").upload("list.csv", csv(frame)).choose("Target", "Saved").open_page("Evaluate")
    slider = visitor.page.get_by_label("The cut-off, in percent")
    slider.scroll_into_view_if_needed()
    box = slider.bounding_box()
    visitor.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    visitor.page.mouse.down()
    visitor.page.mouse.move(box["x"] + box["width"] / 5, box["y"] + box["height"] / 2)
    share = int(slider.input_value()) / 100
    caught, missed, alarms = usual.held_out.risks("yes").at().loc[share]
    assert share < 0.25 and f"Missed\n{missed}\nFalse alarms\n{alarms} of" in text(visitor, ".knn-frame")
    visitor.page.mouse.up()
    assert cells(visitor.settle(), "Confusion matrix")[1][1:] == [str(missed), str(caught)]

    thrifty = usual.with_cutoff("yes", costs=(20, 1))
    assert score(fill(visitor, "A miss costs", "20")) == f"{thrifty.score:.1%}"
    assert f"yes from {thrifty.cutoff.share:.0%}" in card(visitor, "model")
    assert f"from {thrifty.cutoff.share:.0%} of the vote" in text(visitor.open_page("Explore"), ".knn-legend")
    assert score(click(visitor.open_page("Evaluate"), "No cut-off")) == f"{usual.score:.1%}"


def test_awkward_data_and_settings_get_a_sentence(visit):
    def both_pages_say(words):
        for title in ("Predict", "Evaluate"):
            assert words in text(visitor.open_page(title))
            assert visitor.page.locator(".stAlert").count() == 0

    visitor = click(visit("data"), "Blank canvas: classes")
    both_pages_say("no rows to learn from")
    visitor.open_page("Data").upload("one.csv", b"size,weight,kind\n3.5,4.25,plum\n")
    both_pages_say("at least 10 rows")
    assert "only 1 training row" in text(change_k(visitor, 900))

    one_class = pd.DataFrame({"size": homes(30, 1)["area"], "kind": "plum"})
    visitor.open_page("Data").upload("same.csv", csv(one_class)).choose("Target", "kind")
    both_pages_say("one class")
    assert "No mistake" in text(click(visitor, "Worst mistakes", "tab"))

    visitor.open_page("Explore").upload("homes.csv", csv(homes(30, 1).assign(side=["north", "south"] * 15)))
    visitor.choose("Target", "side").set("Distance", "cosine").choose("Target", "price")
    both_pages_say("Cosine distance needs")


def test_whole_number_boxes_read_as_a_file_does_and_say_what_they_refuse(visit):
    def typed(label, keys):
        field = visitor.page.get_by_role("textbox", name=label, exact=True)
        field.select_text()
        visitor.page.keyboard.type(keys + "\n")
        return visitor.settle() and field.input_value()

    visitor = visit(FRUIT)
    assert [typed("k", keys) for keys in ("07", "2.", "1,9")] == ["7", "2", "2"]
    assert "whole number" in text(visitor, ".knn-notice")
    visitor.page.keyboard.press("ArrowUp")
    assert "at k = 3" in text(visitor.settle(), ".knn-readout")
    visitor.press("Adjust")
    assert [typed("Rows", keys) for keys in ("1,200", "$31.50")] == ["1200", "1200"]
    assert "Rows must be a whole number" in text(visitor, ".stAlert")
    visitor.page.keyboard.press("Escape")
    click(visitor.open_page("Evaluate"), "Change")
    assert [typed("k", keys) for keys in ("09", "1,9")] == ["9", "9"]
    visitor.page.get_by_text("The k curve").scroll_into_view_if_needed()
    assert 0 < visitor.page.locator(".stAlert").bounding_box()["y"] < 768
