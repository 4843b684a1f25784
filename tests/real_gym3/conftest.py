import numpy as np
import pytest


@pytest.fixture(autouse=True)
def _alias_that_gym3_needs(monkeypatch):
    monkeypatch.setitem(vars(np), "bool", bool)
