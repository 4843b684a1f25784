"""The manual's Python snippets run, each page's in order."""

import re
import runpy
from pathlib import Path

import pytest
from support.helpers import python

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SNIPPET = re.compile(r"(?:<!-- needs (\w+) -->\n)?```python\n(.*?)```", re.DOTALL)


def scripts():
    """A page's plain snippets as one script, and each that needs an extra as its own."""
    for page in PAGES:
        snippets = SNIPPET.findall(page.read_text("utf-8"))
        if plain := "\n".join(code for needs, code in snippets if not needs):
            yield pytest.param("gym3x", plain, id=page.name)
        for needs, code in snippets:
            if needs:
                yield pytest.param(needs, code, id=f"{page.name}-{needs}")


@pytest.mark.parametrize(("needs", "script"), list(scripts()))
def test_snippets_run(needs, script, tmp_path):
    pytest.importorskip(needs)
    python(script, cwd=tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_reference_is_up_to_date():
    fresh = runpy.run_path(str(ROOT / "docs" / "make_reference.py"))["reference"]()
    assert (ROOT / "docs" / "reference.md").read_text("utf-8") == fresh, "run make_reference.py"
