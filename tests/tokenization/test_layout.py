import json
import random
import textwrap
import time
from pathlib import Path

import pytest

from hf_wordpair.tokenization.splitting import TextRules

CORPUS = Path(__file__).parents[2] / "examples/corpus/train.jsonl"
SENTENCES = [text for line in CORPUS.read_bytes().splitlines() if (text := json.loads(line)["text"]).endswith(".")]
RULES = TextRules(doubles_bound_stops=False)


def blocks_of(text):
    offsets, words, blocks = RULES.split(text)
    assert all(
        text[start] == word[0] and text[end - 1] == word[-1] for (start, end), word in zip(offsets, words, strict=True)
    )
    assert offsets == sorted(set(offsets))
    return [" ".join(words[block[0].start : block[-1].stop]) for block in blocks]


@pytest.mark.parametrize(
    ("text", "blocks"),
    [
        ("Attendees\nMara Voss\nIdris Kane\nLena Okoro\nTomas Berg\n", None),
        ("Mara Voss works for Norvia Labs\nTomas Reyl works for Zentrix\nPriya Nair works for Altamar Bank", None),
        ("Drugs\naspirin\nibuprofen\nmetformin", None),
        ("김하나\n이민준\n박서연", None),
        ("Results\nMara Voss founded Norvia Labs and has run it since 2011 .", None),
        ("Dear Mara ,\nThe meeting with Zentrix has moved to Monday .\nBest regards ,\nTomas Reyl\nQuill", None),
        (
            "From : Mara\nTo : Tomas\nName: Mara Voss of\nEmployer: Norvia Labs.",
            ["From : Mara", "To : Tomas", "Name : Mara Voss of", "Employer : Norvia Labs ."],
        ),
        (
            "# Team\n- Mara Voss\n- [x] Idris Kane\n  * Lena\n•\u00a0Tomas",
            ["Team", "Mara Voss", "Idris Kane", "Lena", "Tomas"],
        ),
        ("1. Mara runs the\n   firm\n2) Idris\n\n(c) Lena", ["Mara runs the firm", "Idris", "Lena"]),
        ("Team\n====\nMara\n***\n## Idris ##\nLena\n-- \nTomas", ["Team", "Mara", "Idris", "Lena", "Tomas"]),
        ("| Name | Firm |\n|:--|--:|\n| Mara Voss | **Quill** |", ["Name", "Firm", "Mara Voss", "Quill"]),
        ("Name\tFirm\nMara Voss\tQuill", ["Name", "Firm", "Mara Voss", "Quill"]),
        ("Name         Firm\nMara Voss    Quill", ["Name", "Firm", "Mara Voss", "Quill"]),
        ("---\ntitle: Oslo\ntags: [a]\n---\nMara\n```python\nx\n```\n[1]: https://a.org", ["Mara", "x"]),
        (
            "Mara wrote:\n> Tomas runs\n> the firm.\n>> Lena\nYes",
            ["Mara wrote :", "Tomas runs the firm .", "Lena", "Yes"],
        ),
        ("Mara\fTomas\u2029Lena", ["Mara", "Tomas", "Lena"]),
    ],
)
def test_a_line_that_ends_something_ends_its_block(text, blocks):
    assert blocks_of(text) == blocks_of(text.replace("\n", "\r\n")) == (blocks or text.splitlines())


@pytest.mark.parametrize(
    "text",
    [
        "Mara Voss works for Norvia\nLabs.",
        "Mara Voss, who founded Norvia Labs,\nlives in Oslo,\nwhere she was born.",
        "The drug was tested on many mice by Kane et al.\nand found to work.",
        "She has worked for years with Tomas\nReyl and, as it says on the site of\n"
        "[Norvia Labs](https://norvia.org/a/long/way/down/this/site),\nin Oslo.",
        "The difference between the groups had p\n> 0.05 and so was not counted.",
        "She founded the company together with Tomas\n- her brother - in the town of Oslo.",
        "She founded the company with Tomas Reyl in\n12. Then they moved to the town of Oslo.",
        "青川公司位于上海，该公司的总部\n设在浦东新区，员工大约有三百人\n左右。",
    ],
)
def test_a_line_that_was_only_wrapped_runs_on(text):
    assert blocks_of(text) == blocks_of(text.replace("\n", " "))


@pytest.mark.parametrize("seed", range(100))
def test_paragraphs_read_alike_at_any_width_indented_or_quoted(seed):
    chance = random.Random(seed)
    paragraphs = [" ".join(chance.sample(SENTENCES, chance.randint(1, 5))) for _ in range(3)]
    width, prefix = chance.randint(12, 120), chance.choice(["", "    ", "\t", "> ", ">> "])
    options = {"initial_indent": prefix, "subsequent_indent": prefix, "break_long_words": False}
    text = f"\n{prefix}\n".join(textwrap.fill(each, width, **options) for each in paragraphs)
    split, clean = (
        RULES.split(each) for each in (text.replace("\n", chance.choice(["\n", "\r\n"])), "\n\n".join(paragraphs))
    )
    assert split.words == clean.words
    assert [each for block in split.blocks for each in block] == [each for block in clean.blocks for each in block]


@pytest.mark.parametrize(
    "marked",
    [
        "**Mara Voss** runs *Norvia* Labs.",
        "__Mara__ _Voss_ ~~runs~~ `Norvia Labs`.",
        '***Mara Voss*** runs [Norvia **Labs**](https://a.org/b_(c) "Its page").',
        "Mara Voss[^1] runs [Norvia\nLabs][site]\\.",
        "<b>Mara Voss</b> runs<!-- Tomas --> ![Norvia Labs](logo.png).",
    ],
)
def test_markdowns_marks_do_not_reach_the_encoder(marked):
    assert blocks_of(marked) == ["Mara Voss runs Norvia Labs ."]


@pytest.mark.parametrize(
    "text",
    [
        "5*3*2 is 2 * 15, and x**2 + y**2 is not.",
        "snake_case_name and _private, p* and HLA-B*57.",
        "` ` He left , ' ' she said of `this' and `that'.",
        "[3H](+)-PN binds a[i][j], see [1] and [2][3] (left).",
        "1. FC Köln won, as | x | < y > z.",
    ],
)
def test_text_that_only_resembles_markdown_keeps_every_character(text):
    assert "".join(blocks_of(text)).replace(" ", "") == text.replace(" ", "")


@pytest.mark.parametrize("seed", range(200))
def test_any_mix_of_marks_keeps_its_words_at_their_offsets(seed):
    chance = random.Random(seed)
    parts = [
        "Oslo",
        "a",
        "上",
        " ",
        " ",
        "\n",
        "\r\n",
        "\r",
        "\t",
        "   ",
        ".",
        "- ",
        "1. ",
        "# ",
        "> ",
        "|",
        "*",
        "**",
        "_",
    ]
    parts += ["[", "](a.b)", "`", "\\", "<b>", "---", "\f", "&amp;", ":", "\u0301", "\ud83d"]
    text = "".join(chance.choices(parts, k=chance.randrange(60)))
    assert "".join(blocks_of(text)).count("Oslo") == text.count("Oslo")


@pytest.mark.parametrize(
    "unit", ["[", "**a ", "_a ", "`a ", "<!--", "- a\n", "> ", "a\n", "|", " ", "\n", "[a](", "-", "# "]
)
def test_time_grows_in_step_with_any_repetition(unit):
    def seconds(count):
        started = time.process_time()
        RULES.split(f"a\n{unit * count}a")
        return time.process_time() - started

    assert min(seconds(20_000), seconds(20_000)) < 30 * seconds(2000) + 0.2
