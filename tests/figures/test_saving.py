import re

import matplotlib
import matplotlib.pyplot as plt
import nbclient
import nbformat
import pytest
from PIL import Image
from pypdf import PdfReader
from pytest import approx

import onese


@pytest.mark.parametrize("kind", ["pdf", "svg", "png"])
@pytest.mark.parametrize(
    "draw", [onese.plot, lambda curve: onese.compare({"A": curve, "B": curve})]
)
def test_the_same_bytes_every_time(fold_curve, draw, kind, tmp_path, monkeypatch):
    settings, display, saved = dict(matplotlib.rcParams), draw(fold_curve), set()
    for day, each in enumerate((display, display, draw(fold_curve))):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", str(86_400 * (day + 1)))
        each.save(tmp_path / f"figure.{kind}", dpi=100)
        saved.add((tmp_path / f"figure.{kind}").read_bytes())
    assert len(saved) == 1
    assert dict(matplotlib.rcParams) == settings


def test_print_formats(hitters_lasso, tmp_path):
    display = onese.plot(hitters_lasso, width="single")
    for kind in ("pdf", "svg", "png"):
        display.save(tmp_path / f"figure.{kind}")
    page = PdfReader(tmp_path / "figure.pdf").pages[0]
    assert float(page.mediabox.width) == approx(3.4 * 72)
    assert "Nonzero coefficients" in page.extract_text()
    for font in page["/Resources"]["/Font"].values():
        assert "/FontFile2" in font["/DescendantFonts"][0]["/FontDescriptor"]
    svg = (tmp_path / "figure.svg").read_text(encoding="utf-8")
    assert re.search(r"<text[^>]*>Nonzero coefficients</text>", svg)
    with Image.open(tmp_path / "figure.png") as picture:
        assert picture.width == 3.4 * 600


def test_a_failed_save_leaves_the_file_whole(tree_table, tmp_path):
    (path := tmp_path / "figure.pdf").write_text("earlier")
    display, settings = onese.plot(tree_table), dict(matplotlib.rcParams)
    display.ax_.set_title(r"$\nonsense$")
    with pytest.raises(ValueError, match="nonsense"):
        display.save(path)
    assert path.read_text() == "earlier" and list(tmp_path.iterdir()) == [path]
    assert dict(matplotlib.rcParams) == settings
    with pytest.raises(ValueError, match=r"\.eps.*\.pdf.*\.tiff"):
        display.save(tmp_path / "figure.doc")


def test_a_tight_crop_keeps_the_top_axis(hitters_lasso, tmp_path):
    figure = onese.plot(hitters_lasso).figure_
    figure.savefig(tmp_path / "tight.png", bbox_inches="tight", pad_inches=0.1)
    picture = plt.imread(tmp_path / "tight.png")
    assert (picture[:5] == 1).all() and (picture[:, :5] == 1).all() and (picture[-5:] == 1).all()


def test_a_record_gives_the_same_figure(fold_curve, tmp_path):
    first = onese.plot(fold_curve, rule=onese.PairedSE(), train=True)
    first.selection_.to_json(tmp_path / "record.json")
    first.save(tmp_path / "first.svg")
    onese.plot(tmp_path / "record.json", train=True).save(tmp_path / "again.svg")
    assert (tmp_path / "first.svg").read_bytes() == (tmp_path / "again.svg").read_bytes()


def test_a_notebook_shows_one_picture_and_no_repr(monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    cells = [
        "import onese\n"
        "from matplotlib.figure import Figure\n"
        "curve = onese.Curve([1, 2, 3], [3, 1, 2], [1] * 3, simpler='smaller')\n"
        "onese.plot(curve)",
        "shown = onese.plot(curve)",
        "onese.plot(curve, ax=Figure().subplots())",
        "onese.compare({'A': curve, 'B': curve})",
        "onese.select(curve)",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    nbclient.NotebookClient(notebook, timeout=120).execute()
    *figures, table = ([out for out in cell.outputs if "data" in out] for cell in notebook.cells)
    for outputs in figures:
        assert [(out.output_type, "image/png" in out.data) for out in outputs] == [
            ("display_data", True)
        ]
    assert "<table>" in table[0].data["text/html"]
