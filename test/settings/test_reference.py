from support import ROOT


def test_the_reference_page_is_what_the_declarations_give(nsl):
    code, table = nsl("settings")
    assert (code, "| `discount` |" in table) == (0, True)
    page = (ROOT / "docs/settings.md").read_text(encoding="utf-8")
    assert page.endswith(table), "replace the table with the output of `nsl settings`"
