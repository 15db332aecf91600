from pathlib import Path

import docx
import openpyxl
import pytest


@pytest.mark.parametrize(
    "command",
    [
        "report tree.skops test.csv --config short.toml",
        "trace tree.skops test.csv --row 3",
        "compare tree.skops boosting.skops test.csv",
    ],
)
def test_each_report_is_written_for_word_excel_and_slides_with_the_authors_section(run, command):
    Path("short.toml").write_text('sections = ["summary"]')
    Path("notes.md").write_text("# Antecedentes\nUn *año* de datos.", encoding="utf-8")
    run(f"{command} --target high --lang es -o r.docx -o r.xlsx --extra notes.md --figures slides")
    assert "Un año de datos." in [paragraph.text for paragraph in docx.Document("r.docx").paragraphs]
    assert "Antecedentes" in [cell.value for cell in openpyxl.load_workbook("r.xlsx")["Informe"]["A"]]
    assert {path.suffix for path in Path("slides").iterdir()} == {".svg", ".png"}


def test_a_section_file_without_a_heading_or_a_file_for_a_folder_is_refused(run):
    Path("notes.md").write_text("No heading")
    assert "notes.md does not begin with a heading" in run("report tree.skops test.csv --extra notes.md", 1).stderr
    assert "not a folder" in run("report tree.skops test.csv --figures notes.md", 1).stderr


@pytest.mark.parametrize(("lang", "typed"), [("es", "1.200"), ("es", "115,375"), ("en", "1,200")])
def test_a_changed_input_is_read_as_reports_print_it(run, lang, typed):
    text = run(f"trace tree.skops test.csv --row 3 --lang {lang} --set income={typed}").stdout
    assert f" {typed} (" in text
