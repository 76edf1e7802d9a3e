from random import Random

import pytest

from tests.game.arcade import Arcade


@pytest.fixture(autouse=True)
def _seeded(monkeypatch):
    monkeypatch.setattr("annotations.game.deals.rng", Random(1))
    monkeypatch.setattr("annotations.game.lineups.random", Random(1))


@pytest.fixture
def arcade(world, monkeypatch):
    monkeypatch.setattr("annotations.game.stock.enqueue", lambda *arguments, **named: None)
    return Arcade(world)
