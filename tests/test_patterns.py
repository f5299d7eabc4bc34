from tfsift.patterns import Words


def test_words_that_overlap_or_hold_each_other_are_all_found():
    assert Words(["tag/", "tags.", "ags", "other"]).found_in(b"x tags.y tag/") == {"tag/", "tags.", "ags"}


def test_a_word_is_found_at_any_offset_of_a_long_text():
    words = Words(["password", "pw"])
    for offset in range(65_520, 65_545):
        data = b"." * offset + b"password" + b"." * 100
        assert set(words.places_in(data)) == {(b"password", offset)}
    assert not words.any_in(b"." * 70_000)
