"""Web pages, PDF, Word, e-mail, Excel and gzip."""

import gzip
import json
import sys
import zipfile
from datetime import datetime
from email.message import EmailMessage
from pathlib import Path

import pytest
from tiny import found

from hf_wordpair.cli import main
from hf_wordpair.formats import Report, files, read_records
from hf_wordpair.formats.documents.inputs import Inputs
from hf_wordpair.formats.documents.rows import InputOptions, Row

docx, openpyxl, canvas = map(pytest.importorskip, ("docx", "openpyxl", "reportlab.pdfgen.canvas"))

WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(*names, **options):
    rows = Inputs(names, InputOptions(**options))
    return [row.fields["text"] if isinstance(row, Row) else f"bad: {row.message}" for row in rows]


def save(name, content):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def save_pdf(name, *pages, **options):
    """A page is a list of lines. A line is a text, or texts by their distance from the left."""
    document = canvas.Canvas(name, **options)
    for lines in pages:
        for number, line in enumerate(lines):
            for left, text in ({72: line} if isinstance(line, str) else line).items():
                document.drawString(left, 700 - 14 * number, text)
        document.showPage()
    document.save()
    return name


def save_docx(name, *paragraphs):
    document = docx.Document()
    for content in paragraphs:
        document.element.body.insert(-1, docx.oxml.parse_xml(f"<w:p {WORD}>{content}</w:p>"))
    document.save(name)
    return name


def save_xlsx(name, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title == "secret" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(name)
    return name


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (
            "<h1>Team</h1><p>Ma<b>ra</b>\n  runs <a href=/x>Q&amp;A&#x20;Caf&eacute;</a><p>Oslo",
            "Team\n\nMara runs Q&A Café\n\nOslo",
        ),
        ("<ul><li>Mara<li>Idris</ul><table><tr><td>Lena<td>Quill</table>", "Mara\n\nIdris\n\nLena\n\nQuill"),
        ("Mara <br> Oslo<pre>a  b\n c</pre>", "Mara\nOslo\n\na  b\n c"),
        (
            "<script>Tomas</script><style>p{}</style><!-- Tomas -->"
            "<template>Tomas</template><noscript>Tomas</noscript>Mara",
            "Mara",
        ),
        ("<p hidden>Tomas<p style='DISPLAY: none'>Tomas<p style='visibility:hidden'>Tomas<p>Mara", "Mara"),
        (
            "<style>.a, #b i {display:none} body{display:none} :odd{display:none}</style>"
            "<p class=a>Tomas<p id=b><i>Tomas</i>Mara",
            "Mara",
        ),
        (
            "<style>.a{display:none} @media (min-width:9px){.a{display:block} .b{display:none}}</style>"
            "<p class=a>Mara<p class=b>Lena",
            "Mara\n\nLena",
        ),
        ("<div>" * 3000 + "Mara", "Mara"),
        ("<meta charset=windows-1251><p>Привет".encode("cp1251"), "Привет"),
        ("<p>Café".encode("utf-16"), "Café"),
    ],
    ids=range(10),
)
def test_a_web_page_gives_what_a_browser_shows(source, text):
    assert read(save("a.html", source)) == [text]


def test_a_page_that_does_not_say_its_encoding_needs_it_named():
    assert "--encoding" in read(save("a.htm", "<p>Café".encode("cp1252")))[0]
    assert read("a.htm", encoding="cp1252") == ["Café"]


def test_a_page_is_recognised_on_standard_input(pipe):
    pipe("<!DOCTYPE html>\n<meta charset=latin1><p>Café".encode("latin-1"))
    assert read("-", encoding="latin-1") == ["Café"]


def test_a_pdfs_lines_become_paragraphs_with_whole_words():
    lines = [
        "Mara Voss founded the inter-",
        "national company of Norvia",
        "Labs, which is not Zentrix-",
        "owned. She knows Jean-",
        "Luc, the head of Zentrix.",
        "",
        "Attendees",
        "Idris Kane",
        {72: "Lena Okoro", 250: "Halden Works"},
    ]
    paragraph = "Mara Voss founded the international company of Norvia Labs, which is not Zentrix-owned. "
    blocks = [
        f"{paragraph}She knows Jean-Luc, the head of Zentrix.",
        "Attendees",
        "Idris Kane",
        "Lena Okoro",
        "Halden Works",
    ]
    assert read(save_pdf("a.pdf", lines)) == ["\n\n".join(blocks)]


def test_a_sentence_runs_on_past_a_footer_and_each_entity_has_its_page(run):
    pages = ["It rained. Mara Voss runs", *[""] * 30, "Page 1"], ["Norvia Labs.", *[""] * 30, "Page 2"], []
    status, (record,), errors = run(save_pdf("a.pdf", *pages))
    assert record["text"] == "It rained. Mara Voss runs Norvia Labs.\n\nPage 1\n\nPage 2"
    assert found(record)[1] == [("Mara Voss", "works_for", "Norvia Labs")]
    assert [entity["page"] for entity in record["entities"][:2]] == [1, 2]
    assert status == 0 and "pages with no text layer" in errors


def test_a_word_document_reads_as_with_its_changes_accepted():
    name = save_docx(
        "a.docx",
        "<w:r><w:t>Ma</w:t></w:r><w:ins><w:r><w:t>ra</w:t></w:r></w:ins><w:del><w:r><w:delText>x</w:delText></w:r></w:del>",
        "<w:r><w:rPr><w:vanish/></w:rPr><w:t>Tomas</w:t></w:r><w:hyperlink><w:r><w:t>Quill</w:t></w:r></w:hyperlink>",
        "<w:r><w:instrText>PAGE</w:instrText><w:t>a</w:t><w:txbxContent><w:p><w:r><w:t>Box</w:t></w:r></w:p></w:txbxContent></w:r>",
    )
    document = docx.Document(name)
    document.add_table(1, 2).rows[0].cells[1].text = "Lena"
    document.sections[0].footer.paragraphs[0].text = "Oslo"
    document.save(name)
    assert read(name)[0].split("\n\n") == ["Mara", "Quill", "a", "Box", "Lena", "Oslo"]


@pytest.mark.parametrize(
    ("maker", "member"), [(save_docx, "word/document.xml"), (save_xlsx, "xl/worksheets/sheet1.xml")]
)
def test_no_external_entity_is_resolved(maker, member, tmp_path):
    name = (
        maker("a.docx", "<w:r><w:t>Oslo</w:t></w:r>") if maker is save_docx else maker("a.xlsx", a=[["text"], ["Oslo"]])
    )
    entity = f'<!DOCTYPE a [<!ENTITY e SYSTEM "{(tmp_path / save("secret", "SECRET")).as_uri()}">]>'.encode()
    with zipfile.ZipFile(name) as source, zipfile.ZipFile(f"b{name}", "w") as copy:
        for each in source.namelist():
            content = source.read(each)
            copy.writestr(
                each, entity + content.split(b"?>")[-1].replace(b"Oslo", b"&e;") if each == member else content
            )
    (result,) = read(f"b{name}")
    assert "SECRET" not in result and result != read(name)[0]


@pytest.mark.parametrize("transfer", ["base64", "quoted-printable", "8bit"])
@pytest.mark.parametrize("with_html", [False, True])
def test_a_mail_is_decoded_once_and_its_attachments_are_named(transfer, with_html):
    message, text = EmailMessage(), "Zoë runs the Café. " * 8 + "Yes."
    message["Subject"], message["From"] = "Grüße", "Zoë <zoe@example.org>"
    message.set_content(text, charset="iso-8859-1", cte=transfer)
    if with_html:
        message.add_alternative(f"<p>{text}<script>x</script>", subtype="html", cte=transfer)
    message.add_attachment(b"Quill" * 99, maintype="application", subtype="zip", filename="a.zip")
    (row,) = Inputs([save("a.eml", message.as_bytes())], options := InputOptions())
    assert row.fields == {"id": "a.eml", "text": f"Grüße\n\n{text}", "from": "Zoë <zoe@example.org>"}
    assert "a.zip" in str(options.report)


def test_each_visible_sheet_with_the_column_is_a_table():
    first = [
        ["Tickets"],
        [],
        ["day", "Text", None],
        [datetime(2024, 2, 1), "Oslo_x000D_\nLima"],
        [],
        [None, 7, None, "x"],
    ]
    name = save_xlsx("a.xlsx", one=first, notes=[["a"]], secret=[["text"], ["Tomas"]], two=[["text"], ["Quill"]])
    rows = list(Inputs([name], options := InputOptions()))
    assert [row.fields for row in rows] == [
        {"day": "2024-02-01T00:00:00", "text": "Oslo\r\nLima"},
        {"day": None, "text": "7", "column D": "x"},
        {"text": "Quill"},
    ]
    assert [tuple(row.origin.values()) for row in rows] == [(name, "one", 4), (name, "one", 6), (name, "two", 2)]
    assert all(each in str(options.report) for each in ("sheet notes", "sheet secret", "above a sheet's header"))
    assert "--text_column" in read(name, text_column="body")[0]


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.txt", "Oslo"), ("a.jsonl", '{"text": "Oslo"}'), ("a.csv", "text\nOslo"), ("a.html", "<p>Oslo")],
)
def test_a_gzipped_file_reads_as_its_content(name, content, pipe):
    save(f"{name}.gz", packed := gzip.compress(content.encode()))
    pipe(packed)
    assert read(".") == read("-", format=name[2:].replace("txt", "text").replace("jsonl", "json")) == ["Oslo"]


def test_gzipped_labelled_data_is_read_too():
    save("a.conll.gz", gzip.compress(b"Oslo B-Loc\n"))
    assert read_records(".", report=Report())[0]["entities"][0]["text"] == "Oslo"


def test_a_file_that_cannot_be_read_is_named_and_the_job_goes_on():
    whole = {
        name: Path(name).read_bytes()
        for name in (save_pdf("a.pdf", ["Oslo"]), save_docx("a.docx"), save_xlsx("a.xlsx", a=[]))
    }
    causes = {
        save_pdf("scan.pdf", []): "no text layer",
        save_pdf("locked.pdf", ["Oslo"], encrypt="password"): "is encrypted",
        save("locked.docx", b"\xd0\xcf\x11\xe0\xa1\xb1"): "is encrypted",
        save("page.pdf", "<html>Not found"): "is damaged",
        save("note.eml", "Oslo grew."): "is no e-mail",
        save("cut.txt.gz", gzip.compress(b"Oslo" * 99)[:-9]): "cut short",
        save("pointer.pdf", "version https://git-lfs.github.com/spec/v1\n"): "git lfs pull",
        **{save(f"cut-{name}", content[: len(content) // 3]): "is damaged" for name, content in whole.items()},
    }
    *failures, text = read(*causes, "a.pdf")
    assert text == "Oslo"
    for failure, (name, cause) in zip(failures, causes.items(), strict=True):
        assert failure.startswith(f"bad: {name}") and cause in failure


def test_a_file_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(files, "MAX_UNPACKED_BYTES", 2_000_000)
    names = [
        save_docx("a.docx", f"<w:r><w:t>{'a' * 3_000_000}</w:t></w:r>"),
        save("a.jsonl.gz", gzip.compress(b"\n" * 3_000_000)),
        save("a.html.gz", gzip.compress(b"a" * 3_000_000)),
    ]
    assert [failure.partition(" unpacks to more than the limit")[0] for failure in read(*names)] == [
        f"bad: {n}" for n in names
    ]


def test_without_the_extra_the_message_says_what_to_install(monkeypatch):
    monkeypatch.delitem(sys.modules, "hf_wordpair.formats.documents.word", raising=False)
    name = save_docx("a.docx")
    monkeypatch.setitem(sys.modules, "docx", None)
    failure, text = read(name, save("b.txt", "Oslo"))
    assert "`documents` extra" in failure and text == "Oslo"


def test_every_record_says_where_it_came_from_and_so_do_the_graph_and_the_page(run):
    Path("in").mkdir()
    text = "Mara Voss runs Zentrix."
    save("in/a.csv", f'id,text,source_file\n0,"It\nrained.",mine\n1,{text},mine\n')
    save("in/b.jsonl", f"\n{json.dumps({'id': 1, 'text': text})}\n")
    save_xlsx("in/c.xlsx", one=[["id", "text"], [1, text]])
    save_pdf("in/d.pdf", ["It rained."], [text])
    assert run("in", "--output", "in/found.jsonl")[0] == 0
    records = read_records("in/found.jsonl")
    places = [(each["source_file"], each.get("source_row")) for each in records]
    assert places == [("in/a.csv", 2), ("in/a.csv", 3), ("in/b.jsonl", 2), ("in/c.xlsx", 2), ("in/d.pdf", None)]
    assert records[0]["input_source_file"] == "mine"

    assert main(["graph", "in/found.jsonl", "--output", "graph"]) == 0
    evidence = [line.split(",")[11:15] for line in Path("graph/evidence.csv").read_text(encoding="utf-8").splitlines()]
    assert ["in/c.xlsx", "one", "2", ""] in evidence and ["in/d.pdf", "", "", "2"] in evidence
    assert main(["show", "in/found.jsonl", "--output", "in/page.html"]) == 0
    assert "1 (in/c.xlsx:one:2)" in Path("in/page.html").read_text(encoding="utf-8")
    assert len(read("in")) == len(records)
