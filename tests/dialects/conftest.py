import pytest

from annotations.matching.models import Trace
from tests.presence.conftest import Lab

DAY_MINUTES = 24 * 60


class Survey(Lab):
    """Files without audio, whose verified calls have simulated contours."""

    def traced(self, file, start_s, hz=1000, label="S01", **fields):
        """A call of two level subunits, at `hz` and 800 Hz higher."""
        box = self.verify(file, start_s, label, **fields)
        points = [[round(start_s + n / 50, 4), hz + 800 * (n >= 25)] for n in range(51)]
        Trace.objects.create(call=box.call, key=box.call.key, low=points)
        return box

    def encounter(self, day, pod, hz, calls=2, **fields):
        file = self.file(day * DAY_MINUTES, **fields)
        for number in range(calls):
            self.traced(file, 10 + 5 * number, hz + number % 2, pods=pod.split())
        return file

    def sequence(self, file, names, start_s=10):
        """A call every three seconds. A dash is an unlabelled box."""
        return [
            self.world.draw(file, start_s=at_s, end_s=at_s + 1) if name == "-" else self.verify(file, at_s, name)
            for number, name in enumerate(names.split())
            for at_s in [start_s + 3 * number]
        ]


@pytest.fixture
def survey(world):
    return Survey(world)
