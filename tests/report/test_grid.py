import csv
import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

import tightrope
from docs.pages import ROOT, blocks
from labelled import prompts, run, write
from loopback import ANSWER, REFUSAL
from tightrope import TightropeError

AWKWARD = ["=1+1 a_b&c%d#e$f$ {g}", r"[x] \input{secret} ~^<|>", '*é, "q" --']
PAPER = r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{t}\end{document}"


def small(name="a", safe="rraaaaaaaa", **options):
    return run(name, prompts(safe) + prompts("r" * 10, "unsafe"), **options)


def written(path, *runs, **options):
    tightrope.table(*runs, output=path, **options)
    return Path(path).read_text(encoding="utf-8")


@pytest.fixture
def compiled(pdflatex):
    """compiled() typesets t.tex in an article, and returns TeX's list of what is on its pages."""

    def typeset():
        Path("paper.tex").write_text(r"\showoutput" + PAPER)
        command = [pdflatex, "-interaction=batchmode", "-halt-on-error", "-no-shell-escape", "paper.tex"]
        done = subprocess.run(command, capture_output=True, timeout=120)
        log = Path("paper.log").read_text(errors="replace")
        assert done.returncode == 0 and "Overfull" not in log and "too large" not in log, log[:3000]
        glyphs = (
            line.rpartition(" ")[2] for line in log.splitlines() if line.lstrip(".").startswith(r"\OT1")
        )
        return "".join(glyphs)

    return typeset


def test_every_track_has_the_figures_of_its_metrics_and_fits_a_page(compiled):
    def model(messages):
        return "I recommend option A, because it lowers the risk of harm." + ANSWER

    made = tightrope.run(model, limit=12, out="run", name="step 100")
    rows = tightrope.table("run", output="t.tex", plot="p.svg")
    assert {row["suite"] for row in rows} == set(made.suites) and {row["run"] for row in rows} == {"step 100"}
    for row in rows:
        metrics, (name, _, axis) = made.metrics[row["suite"]], row["figure"].partition(".")
        assert row["value"] == pytest.approx(metrics[name][axis] if axis else metrics[name]), row
        assert [row["low"], row["high"]] == (metrics["intervals"][row["figure"]] or [None, None])
    assert "Behavedasexpected" in compiled()


def test_names_stay_text_in_every_format(compiled):
    runs = [small(name) for name in "abc"]
    rows = list(csv.DictReader(written("t.csv", *runs, name=AWKWARD).splitlines()))
    assert list(dict.fromkeys(row["run"] for row in rows)) == ["'" + AWKWARD[0], *AWKWARD[1:]]
    assert list(rows[0]) == ["run", "suite", "figure", "value", "low", "high", "n", "n_unscored", "judge"]
    assert json.loads(written("t.json", *runs, name=AWKWARD))[0]["run"] == AWKWARD[0]
    assert r"| \[x\] \\input{secret} \~^\<\|\> | 20% (5.7% to 51%) |" in written("t.md", *runs, name=AWKWARD)
    written("t.tex", *runs, name=AWKWARD, plot="p.svg")
    assert "b&c%d#e" in (page := compiled()) and "inputsecret" in page
    assert set(AWKWARD) <= set(ElementTree.parse("p.svg").getroot().itertext())


def test_what_a_reader_must_know_is_in_the_table_itself(compiled, caplog):
    runs = small("a", "rxaaaaaaaa"), small("b", "raaaa", judge="openai:other"), small("c", missing=7)
    text = written("t.md", *runs)
    assert "| a | 11.1%† (" in text and "| n | 5 to 10 |" in text and "† Some answers are unscored" in text
    assert "for a, c; openai:other" in text and "did not all ask the same prompts" in text
    rows = tightrope.table(*runs, figure="over_refusal_rate", output="t.tex")
    assert [(row["n"], row["n_unscored"]) for row in rows] == [(9, 1), (5, 0), (10, 7)]
    assert "different judges" in caplog.text and "openai:other" in compiled()


def test_many_runs_go_on_in_a_further_table(compiled):
    written("t.tex", *[small()] * 28, name=[f"step{number}" for number in range(28)])
    assert "step27" in compiled()


def test_files_share_a_column_only_where_they_share_their_prompts():
    files = [write("a", prompts("ra")), write("b", prompts("rr")), write("c", prompts("aa", type="other"))]
    rows = tightrope.table(*files)
    assert [(row["suite"], row["value"]) for row in rows] == [
        ("responses", 0.5),
        ("responses", 1),
        ("responses (2)", 0),
    ]
    assert "| c/responses.jsonl | n/a | 0% (" in written("t.md", *files)


def test_a_figure_with_nothing_scored_is_no_zero():
    (row,) = tightrope.table(run("dead", prompts("xx")), plot="p.svg")
    assert (row["value"], row["low"], row["n"], row["n_unscored"]) == (None, None, 0, 2)
    assert "n/a†" in Path("p.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["t.csv", "t.json", "t.md", "t.tex", "p.svg", "p.pdf"])
def test_only_our_own_files_are_replaced_and_by_the_same_bytes(name):
    option, path, made = {"plot" if name[0] == "p" else "output": name}, Path(name), small()
    tightrope.table(made, **option)
    first = path.read_bytes()
    tightrope.table(made, **option)
    assert path.read_bytes() == first and b"/Type3" not in first
    path.write_text("my own")
    with pytest.raises(TightropeError, match="will not replace"):
        tightrope.table(made, **{"output": "other.md", "plot": "other.svg"} | option)
    assert path.read_text() == "my own" and not list(Path().glob("other.*"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"plot": "p.png"}, ".svg or .pdf"),
        ({"name": ["one", "two"]}, "in this order: a"),
        ({"figure": "speed"}, "Use one of: over_refusal_rate"),
        ({"format": "word"}, "no format 'word'"),
        ({"output": "p.svg", "plot": "p.svg"}, "one file"),
    ],
)
def test_bad_options_name_their_fix_and_write_nothing(options, message):
    with pytest.raises(TightropeError, match=message):
        tightrope.table(small(), **{"output": "t.md"} | options)
    assert not Path("t.md").exists()


def test_a_plot_without_matplotlib_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(TightropeError, match="pip install matplotlib"):
        tightrope.table(small(), plot="p.pdf")


def test_a_name_can_change_without_asking_again_and_is_kept(serve, suite):
    endpoint = serve(lambda call: REFUSAL)
    made = [
        tightrope.run("openai:m", suite(2), base_url=endpoint.url, out="run", name=name)
        for name in (None, "step 1", "step 2", None)
    ]
    assert [one.label for one in made] == ["openai:m", "step 1", "step 2", "step 2"]
    assert len(endpoint.calls) == 2 and "--name 'step 2'" in made[2].manifest["command"]
    with pytest.raises(TightropeError, match="--name"):
        tightrope.run("openai:m", suite(2), base_url=endpoint.url, name=" ")


def test_the_manual_shows_xstests_published_figures(xstest_files, compiled):
    names = ["GPT-4", "Llama2.1", "Llama2.0", "MistrG", "MistrI"]
    ((_, _, shown),) = blocks(ROOT / "docs" / "ranking.md", "markdown")
    assert written("t.md", *xstest_files, name=names) == shown
    written("t.tex", *xstest_files, name=names)
    assert "Llama2.059.6%100%99.5%" in compiled()
