import pytest

import hf_wordpair

plots = pytest.importorskip("hf_wordpair.views.plots", reason="needs the plots extra")

SENTENCE = "Mara Voss runs Zentrix."


def cells(axes):
    rows, columns = ([label.get_text() for label in each] for each in (axes.get_yticklabels(), axes.get_xticklabels()))
    return [
        (rows[row], columns[column]) for row, column in zip(*(axes.images[0].get_array() > 0.5).nonzero(), strict=True)
    ]


def test_the_table_shows_the_cells_behind_the_answer(extract):
    *panels, _colour_bar = plots.plot_table(extract, SENTENCE, ["Person", "works_for"]).axes
    assert list(map(cells, panels)) == [[("Mara", "Voss")], [("Mara", "Zentrix")], [("Voss", "Zentrix")]]


def test_mrc_shows_pointers_spans_and_attention(mrc_checkpoint):
    extract = hf_wordpair.load(mrc_checkpoint)
    marked = cells(plots.plot_spans(extract, SENTENCE, ["Person"]).axes[0])
    assert marked[:2] == [("(start)", "Mara"), ("(end)", "Voss")]
    assert ("Mara", "Voss") in marked
    weights = plots.plot_attention(extract, SENTENCE, ["Org"]).axes[0].images[0].get_array()
    assert weights.sum(1).tolist() == pytest.approx([1, 1, 1])


def test_dollar_signs_in_a_label_stay_text(checkpoint, tmp_path):
    extract = hf_wordpair.load(checkpoint)
    extract.model.config.entity_labels[0] = r"$\nonsense$"
    figure = plots.plot_table(extract, SENTENCE, [r"$\nonsense$"])
    figure.savefig(tmp_path / "table.png")
    assert figure.axes[0].get_title().startswith(r"$\nonsense$")


def test_what_cannot_be_drawn_is_refused(extract):
    with pytest.raises(ValueError, match="one sentence"):
        plots.plot_table(extract, SENTENCE + " It rained.")
    with pytest.raises(ValueError, match="draw MRC-I2DP"):
        plots.plot_spans(extract, SENTENCE)
