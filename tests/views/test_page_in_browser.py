import os
import shutil
from itertools import combinations

import pytest
from chromium import open_tab
from marked_records import marked

from hf_wordpair.graph import build_graph, write_graph
from hf_wordpair.views import show

pytestmark = pytest.mark.skipif(os.name != "posix" or not shutil.which("chromium"), reason="needs chromium on PATH")

TEXT = "🚀🚀 Mara Voss runs the\r\nred wine glass factory in Oslo."
MARA, OSLO = ("Mara Voss", "Person"), ("Oslo", "Place")
CROSSING = ("red wine", "Drink"), ("wine glass", "Thing"), ("red wine glass factory", "Org")
RECORD = marked(TEXT, (*MARA, 0.987), *CROSSING, OSLO, relations=[(0, 3, "runs", 0.5), (3, 4, "in")])


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    with open_tab(tmp_path_factory.mktemp("browser")) as tab:
        yield tab


def each(tab, selector, expression="e.textContent"):
    return tab.run(f"Array.from(document.querySelectorAll({selector!r}), (e) => {expression})")


def captions(tab):
    return sorted(each(tab, "article:not([hidden]) svg text"))


def boxes(tab, selector):
    return each(tab, selector, "e.getBoundingClientRect().toJSON()")


def test_nested_and_crossing_entities_lie_over_their_own_characters(tab):
    tab.open(show(RECORD).html)
    covered = """{
        const { left, right, top } = e.getBoundingClientRect();
        const at = (x) => document.caretRangeFromPoint(x, top + 10).startOffset;
        return e.closest(".line").firstChild.data.slice(at(left + 1), at(right - 1));
    }"""
    assert sorted(each(tab, ".wash", covered)) == sorted(phrase for phrase, _ in (MARA, OSLO, *CROSSING))


def test_an_arrow_lands_on_the_tail_even_on_another_line(tab):
    tab.open(show(RECORD | {"relations": RECORD["relations"][:1]}).html)
    (tip,) = boxes(tab, ".tip")
    chips = zip(each(tab, ".chip + text"), boxes(tab, ".chip"), strict=True)
    hit = [name for name, box in chips if box["left"] < tip["x"] < box["right"] and abs(box["y"] - tip["bottom"]) < 3]
    assert hit == ["Org"]
    assert {"runs 0.50 to red wine glass f…", "runs 0.50 from Mara Voss"} < set(captions(tab))


@pytest.mark.parametrize("width", [360, 900])
def test_no_caption_covers_another_or_leaves_the_page_after_a_resize(tab, width):
    arcs = [(head, tail, f"link_{head}_{tail}") for head in range(5) for tail in range(5)]
    tab.open(show(marked(TEXT, MARA, *CROSSING, OSLO, relations=arcs)).html, width=600)
    assert {label for *_, label in arcs} < {caption.split()[0] for caption in captions(tab)}
    tab.resize(width)
    drawn = boxes(tab, ".chip, .plate")
    assert all(0 <= box["left"] < box["right"] <= width for box in drawn)
    for a, b in combinations(drawn, 2):
        assert a["right"] <= b["left"] or b["right"] <= a["left"] or a["bottom"] <= b["top"] or b["bottom"] <= a["top"]


@pytest.mark.parametrize("filler", ["It rained all week. ", "青川公司位于上海。", "🚀", "x", "نورفيا في أوسلو "])
def test_a_long_text_wraps_whole_within_the_page(tab, filler):
    text = filler * 400 + "Oslo"
    tab.open(show(marked(text, OSLO)).html)
    assert "".join(each(tab, ".line", "e.firstChild.data")) == text and captions(tab) == ["Place"]
    assert tab.run("document.documentElement.scrollWidth") <= 900


def test_an_entity_over_two_lines_does_not_look_like_two(tab):
    tab.open(show(marked("Norvia\nLabs", ("Norvia\nLabs", "Org"))).html)
    assert captions(tab) == ["Org", "Org continued"]


def test_records_are_drawn_as_they_near_the_screen(tab):
    tab.open(show([RECORD] * 100).html)
    assert each(tab, "article:last-child .chip") == []
    tab.run("scrollTo(0, document.body.scrollHeight)")
    assert len(each(tab, "article:last-child .chip")) == 5


def test_a_label_filter_keeps_its_relations_with_their_ends_and_hides_other_records(tab):
    tab.open(show([RECORD, marked("Oslo", OSLO)]).html)
    each(tab, "button[data-relation=in]", "e.click()")
    assert captions(tab) == ["Org", "Place", "in"] and each(tab, "output") == ["1 of 2 records"]


def test_scores_can_be_switched_off(tab):
    tab.open(show(RECORD).html)
    assert {"Person 0.99", "runs 0.50 from Mara Voss"} < set(captions(tab))
    each(tab, "#scores", "e.click()")
    assert {"Person", "runs from Mara Voss"} < set(captions(tab))


def test_pointing_at_a_relation_lights_its_ends(tab):
    tab.open(show(RECORD).html)
    box = boxes(tab, ".plate")[0]
    tab.send("Input.dispatchMouseEvent", type="mouseMoved", x=box["x"] + 9, y=box["y"] + 7)
    assert set(each(tab, ".pointing .lit text", "e.firstChild.data")) == {"Person", "runs", "Org"}


def test_gold_marks_what_is_correct_spurious_and_missed(tab):
    gold = marked(TEXT, MARA, OSLO)
    tab.open(show(marked(TEXT, MARA, ("Oslo", "Org")), gold).html)
    assert captions(tab) == ["○ Place", "✓ Person", "✗ Org"]
    assert each(tab, ".verdict") == ["correct", "spurious: wrong label", "missed: wrong label"]
    each(tab, "button[data-status=missed]", "e.click()")
    assert captions(tab) == ["○ Place"]


def test_markup_in_texts_labels_and_ids_stays_text(tab):
    markup = "\"'></script><img src=x>{{1}}"
    tab.open(show(marked(f"{markup}\x00\ud83d Oslo", ("Oslo", markup), relations=[(0, 0, markup)], id=markup)).html)
    assert captions(tab) == [markup] * 2 and each(tab, "summary") == [markup]
    assert each(tab, ".line", "e.firstChild.data") == [f"{markup}␀� Oslo"]
    assert each(tab, "img") == [] and len(tab.seen("Network.requestWillBeSent")) == 1


def test_the_page_follows_the_colour_scheme(tab):
    for scheme, background in (("light", "rgb(255, 255, 255)"), ("dark", "rgb(26, 29, 36)")):
        tab.open(show(RECORD).html, scheme=scheme)
        assert each(tab, "article", "getComputedStyle(e).backgroundColor") == [background]


def test_each_notebook_cell_draws_itself_and_fits_its_frame(tab):
    tab.open('<meta charset="utf-8">' + show(marked("Oslo", OSLO))._repr_html_() + show(RECORD)._repr_html_())
    assert each(tab, "iframe", "e.contentDocument.querySelectorAll('.chip').length") == [1, 5]
    assert each(tab, "iframe", "Math.abs(e.offsetHeight - e.contentDocument.body.offsetHeight) < 3") == [True, True]


@pytest.mark.parametrize(
    ("text", "phrases"),
    [
        ("BBC عربي تنشر مقابلة مع أحمد منصور في القاهرة.", ["BBC عربي", "أحمد منصور"]),
        ("أطلقت شركة Samsung Galaxy S24 في دبي أمس.", ["شركة Samsung", "Galaxy S24", "دبي"]),
        ("The report on Vodafone مصر في القاهرة came out late last year.", ["Vodafone مصر", "القاهرة"]),
        ("Summary of the meeting\nتأسست شركة Microsoft 1975 في دبي.", ["شركة Microsoft", "1975"]),
    ],
)
def test_a_mark_covers_only_its_own_words_where_directions_mix(tab, text, phrases):
    tab.open(show(marked(text, *((phrase, "A") for phrase in phrases))).html)
    covered = """{
        const { left, right } = e.getBoundingClientRect(), line = e.closest(".line").firstChild, range = new Range();
        const under = Array.from(line.data).filter((_, at) => {
            range.setStart(line, at), range.setEnd(line, at + 1);
            const box = range.getBoundingClientRect(), middle = (box.left + box.right) / 2;
            return left < middle && middle < right;
        });
        return [e.parentNode.mark.text, under.join("")];
    }"""
    washes = each(tab, ".wash", covered)
    for phrase in phrases:
        assert sorted("".join(under for owner, under in washes if owner == phrase).replace(" ", "")) == sorted(
            phrase.replace(" ", "")
        )


def enter(tab, selector, value):
    each(tab, selector, f"(e.value = {value!r}, e.dispatchEvent(new Event('input')))")


def test_records_are_narrowed_by_a_search_by_score_and_by_kind_of_error(tab):
    texts = "Mara Voss left (Oslo).", "Mara Voss is in Oslo."
    found = [
        marked(texts[0], (*MARA, 0.9), ("Oslo", "Org", 0.4)),
        marked(texts[1], ("Mara", "Person", 0.6), (*OSLO, 0.8)),
    ]
    page = show(found, [marked(text, MARA, OSLO) for text in texts]).html
    tab.open(page)
    enter(tab, "#search", "LEFT  (oslo")
    assert each(tab, "output") == ["1 of 2 records"] and tab.run("CSS.highlights.get('found').size") == 1
    tab.open(page)
    each(tab, "button[data-mistake='wrong boundary']", "e.click()")
    assert captions(tab) == ["○ Person", "✗ Person 0.60"]
    tab.open(show(found).html)
    enter(tab, "#least", "0.5"), enter(tab, "#most", "0.7")
    assert captions(tab) == ["Person 0.60"] and each(tab, "output") == ["1 of 2 records"]


def test_on_a_graphs_page_of_ten_thousand_facts_a_thing_is_found_with_its_neighbours_and_evidence(tab, tmp_path):
    markup = "</script><img src=x>"
    records = [
        marked(f"P{n}x runs F{n % 20}x.", (f"P{n}x", "Who"), (f"F{n % 20}x", "Firm"), relations=[(0, 1, "runs", 0.5)])
        for n in range(10_000)
    ]
    records.append(
        marked(
            f"Zoë {markup} left F3x.",
            (f"Zoë {markup}", "Who"),
            ("F3x", "Firm"),
            relations=[(0, 1, "left", 0.9)],
            source_file="a.pdf",
            page=4,
        )
    )
    write_graph(build_graph(records), tmp_path)
    tab.open((tmp_path / "graph.html").read_text(encoding="utf-8"))
    assert each(tab, "h1") == ["F3x"] and tab.run("document.querySelectorAll('*').length") < 2000
    enter(tab, "#search", "zoe")
    each(tab, "#things button", "e.click()")
    assert each(tab, "#picture text") == ["left →", "F3x", "Zoë </script><img …"]
    each(tab, "summary small", "e.click()")
    assert each(tab, "blockquote") == [f"Zoë {markup} left F3x.a.pdf, page 4 · 0.90"]
    assert each(tab, "img") == [] and len(tab.seen("Network.requestWillBeSent")) == 1
