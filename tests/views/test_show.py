import io
import re
import sys

import pytest
from marked_records import marked, saved
from rich.console import Console

from hf_wordpair.cli import main
from hf_wordpair.views import show
from hf_wordpair.views.terminal import print_record

ENTITIES = ("Mara Voss", "Person", 0.99), ("Norvia Labs", "Org", 0.5)
RECORD = marked("Mara Voss runs Norvia Labs.", *ENTITIES, relations=[(0, 1, "works_for", 0.97)], id="a1")
OTHER = marked("Oslo grew.", ("Oslo", "Place"))


def printed(record, **options):
    console = Console(file=io.StringIO(), **options)
    print_record(record, console)
    return console.file.getvalue()


def test_the_terminal_view_reads_without_colour():
    assert printed(RECORD, color_system=None).splitlines() == [
        "a1",
        "Mara Voss runs Norvia Labs.",
        "  Person  Mara Voss  0.99",
        "  Org     Norvia Labs  0.50",
        "  Mara Voss ─works_for→ Norvia Labs  0.97",
        "",
    ]


def test_escape_codes_and_markup_stay_text_and_do_not_shift_the_colours():
    raw = "\x1b[2J\x9b\x07[red]:smile:\r"
    output = printed(marked(f"{raw} Oslo", ("Oslo", raw), relations=[(0, 0, raw)], id=raw), color_system="256")
    assert re.search(r" \x1b\[1;4;[\d;]+mOslo\x1b\[0m", output)
    plain = re.sub(r"\x1b\[[\d;]+m", "", output)
    assert plain.count("␛[2J�␇[red]:smile:") == 4 and plain.replace("\n", "").isprintable()


@pytest.mark.parametrize(("records", "gold"), [([RECORD], [OTHER, RECORD]), ([OTHER, RECORD], [RECORD])])
def test_either_side_may_be_a_sample_of_the_other(records, gold, caplog):
    assert show(iter(records), iter(gold)) == show(RECORD, RECORD)
    assert "1 other records" in caplog.text


def test_gold_for_other_texts_is_refused():
    with pytest.raises(ValueError, match="The gold lacks 1"):
        show(RECORD, OTHER)


def test_the_command_writes_the_page_and_replaces_it_only_when_asked(tmp_path):
    source, page = saved(tmp_path / "found.jsonl", RECORD), tmp_path / "page.html"
    assert main(["show", source, "--output", str(page)]) == 0
    assert main(["show", source, "--gold", source, "--output", str(page)]) == 1
    assert page.read_text(encoding="utf-8") == show(RECORD).html
    assert main(["show", source, "--gold", source, "--output", str(page), "--overwrite"]) == 0
    assert "Entity F1 <b>100.0</b>" in page.read_text(encoding="utf-8")


def test_a_terminal_gets_text_instead_of_html(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert main(["show", saved(tmp_path / "found.jsonl", RECORD)]) == 0
    assert "─works_for→" in capsys.readouterr().out
