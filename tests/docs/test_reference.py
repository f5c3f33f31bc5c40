from tests.docs import reference


def test_the_reference_lists_the_present_exports():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.page(), "run `make reference`"
