import zipfile

import pytest
from openpyxl import Workbook, load_workbook
from openpyxl.chart import BarChart, Reference

from hf_vpummt import InputError
from hf_vpummt.translation.documents import open_document


def in_capitals(path, content, column=None, encoding="utf-8"):
    path.write_bytes(content.encode(encoding))
    document = open_document(path, encoding, column)
    return document.render([text.upper() for text in document.texts]).decode()


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            'id,text,x\r\n"0""7",a dog,b\r\n2,"a,\nb",c\r\n\r\n3\r\n',
            'id,text,x\r\n"0""7",A DOG,b\r\n2,"A,\nB",c\r\n\r\n3\r\n',
        ),
        ('\ufefftitle\nText;n\n"a";1,5', '\ufefftitle\nText;n\n"A";1,5'),
        ("n,text\n1,=sum(a1)\n2,-5\n3,@a\n", "n,text\n1,=sum(a1)\n2,-5\n3,'@A\n"),
    ],
)
def test_only_the_column_of_a_table_changes(tmp_path, content, expected):
    assert in_capitals(tmp_path / "a.csv", content, "text") == expected


def test_a_table_in_another_encoding_becomes_marked_utf8(tmp_path):
    assert in_capitals(tmp_path / "a.tsv", 'é\ttext\né\ta "é"\n', "text", "cp1252") == '\ufeffé\ttext\né\tA "É"\n'


@pytest.mark.parametrize(
    "template",
    [
        "7\r\n00:00:01,000 --> 00:00:02,500\r\n{}\r\n\r\n9\r\n00:00:03,000 --> 00:00:04,000\r\n{}\r\n",
        "WEBVTT\n\nNOTE keep me\n\nintro\n00:01.000 --> 00:02.000 align:start\n{}\n\n00:03.000 --> 00:04.000\n{}",
        "[Events]\nDialogue: 0,0:00:01.00,0:00:02.00,a,,0,0,0,,{}\nDialogue: 0,0:00:03.00,0:00:04.00,,,,,,,{}\n",
    ],
)
def test_only_the_cues_of_subtitles_change(tmp_path, template):
    texts = "a dog, running", "two men"
    assert in_capitals(tmp_path / "a.txt", template.format(*texts)) == template.format(*map(str.upper, texts))


def test_a_wrapped_cue_is_one_sentence_and_speakers_stay_apart(tmp_path):
    cue = "1\n00:00:01,000 --> 00:00:02,000\n{}\n\n"
    content = cue.format("one\ntwo three four") + cue.format("- yes\n- no no no")
    expected = cue.format("ONE TWO\nTHREE FOUR") + cue.format("- YES\n- NO NO NO")
    assert in_capitals(tmp_path / "a.srt", content) == expected


def test_a_workbook_keeps_all_but_its_text_cells(tmp_path):
    book = Workbook()
    book.active.append(["other"])
    sheet = book.create_sheet("captions")
    for row in ["copy", "text"], ["a dog", "a dog"], [1, 7], [2, "=A3+A4"]:
        sheet.append(row)
    chart = BarChart()
    chart.add_data(Reference(sheet, 1, 3, 1, 4))
    sheet.add_chart(chart)
    book.save(tmp_path / "a.xlsx")
    document = open_document(tmp_path / "a.xlsx", column="text")
    assert (document.texts, document.lines) == (["a dog", "", ""], [2, 3, 4])
    (tmp_path / "b.xlsx").write_bytes(document.render(["=1+1", "", ""]))

    sheet = load_workbook(tmp_path / "b.xlsx")["captions"]
    assert list(sheet.values) == [("copy", "text"), ("a dog", "=1+1"), (1, 7), (2, "=A3+A4")]
    assert (sheet["B2"].data_type, sheet["B4"].data_type) == ("s", "f")
    with zipfile.ZipFile(tmp_path / "a.xlsx") as before, zipfile.ZipFile(tmp_path / "b.xlsx") as after:
        changed = [name for name in before.namelist() if before.read(name) != after.read(name)]
    assert changed == ["xl/worksheets/sheet2.xml"]


@pytest.mark.parametrize(("column", "message"), [(None, "is a table"), ("caption", "no column `caption`")])
def test_the_columns_are_listed_when_none_is_chosen(write, column, message):
    with pytest.raises(InputError, match=f"{message}.*: id, text"):
        open_document(write("a.csv", ["id,text", "1,A dog."]), column=column)


def test_the_command_translates_a_column_with_a_glossary(command, refusal, shipped, write, tmp_path, caplog):
    table = write("a.csv", ["id,text", "007,A dog runs on the grass.", "8,A man feeds a zebu."])
    arguments = "translate", shipped, table, "--column=text", "--out", tmp_path / "b.csv"
    command(*arguments, "--glossary", write("terms.csv", ["ug,en", "كۈچۈك,dog"]))
    lines = (tmp_path / "b.csv").read_text(encoding="utf-8").splitlines()
    assert lines[1].startswith("007,")
    assert "كۈچۈك" in lines[1]
    assert "Line 3 is doubtful" in caplog.text
    assert "zebu" in caplog.text
    assert "exists already" in refusal(*arguments)


@pytest.mark.parametrize("rows", [["dog,Rex", "بالا,dog"], ["ug,en", "Rex,dog", "dog,بالا"]], ids=["bare", "headed"])
def test_with_no_direction_a_line_gets_only_the_terms_of_its_own_language(command, shipped, write, rows):
    rows = [*rows, *(["snow,قار", "grass,چىملىق"] if rows[0] != "ug,en" else [])]
    lines = write("a.txt", ["A man runs with Rex and a dog on the street.", "بىر بالا بىلەن بىر dog كوچىدا يۈگۈردى."])
    uyghur, english = command("translate", shipped, lines, "--glossary", write("terms.csv", rows)).splitlines()
    assert "Rex" in uyghur and "dog" not in uyghur
    assert "بالا" in english and "Rex" not in english


def test_a_table_with_semicolons_and_unknown_headings_lists_its_columns(write):
    with pytest.raises(InputError, match=r"is a table.*: nr, Titel"):
        open_document(write("a.csv", ["nr;Titel", "1;A dog, running."]))


def test_an_encoding_for_a_language_needs_the_source_named(refusal, shipped, write):
    assert "add --from" in refusal("translate", shipped, write("a.txt", ["A dog."]), "--encoding=en=cp1252")


def test_the_command_keeps_the_times_of_subtitles(command, shipped, translator, write):
    cue = ["1", "00:00:01,000 --> 00:00:02,000"]
    translation = next(translator.translate("A dog runs.")).text
    printed = command("translate", shipped, write("a.srt", [*cue, "<i>A dog runs.</i>"]), "--dtype=float32")
    assert printed.splitlines() == [*cue, f"<i>{translation}</i>"]
