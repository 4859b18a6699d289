import numpy as np
import pytest

from landsight.outputs.screen.text_rendering import render_text

pytestmark = pytest.mark.usefixtures("pango")


@pytest.mark.parametrize(
    ("character", "is_glyph_missing"), [*((character, False) for character in "東한مשग🗼"), ("\U0010fffd", True)]
)
def test_character_is_rendered_as_a_box_only_if_no_font_has_it(noto_fonts, character, is_glyph_missing):
    ink_mask = render_text(character, 100, 100).any(axis=2)
    rows, columns = np.nonzero(ink_mask)
    glyph = ink_mask[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    assert all(edge.all() for edge in (glyph[0], glyph[-1], glyph[:, 0], glyph[:, -1])) == is_glyph_missing


def test_right_to_left_text_ends_at_the_left(noto_fonts):
    image = render_text("שלום 🟥", 300, 40).astype(int)
    red_columns = np.flatnonzero((image[..., 2] - image[..., 0] > 100).any(axis=0))
    assert red_columns.max() < 150


def test_long_text_is_shrunk_and_wrapped_before_it_is_ellipsized():
    text = "Basílica de la Sagrada Família, Nativity Façade "
    assert not np.array_equal(render_text(text + "1", 128, 54), render_text(text + "2", 128, 54))
    assert np.array_equal(render_text(text * 9 + "1", 128, 54), render_text(text * 9 + "2", 128, 54))


def test_pango_markup_is_rendered_literally():
    ink_column_count = render_text("<b>a</b>", 300, 20, max_font_size=12).any(axis=(0, 2)).sum()
    assert ink_column_count > 25
