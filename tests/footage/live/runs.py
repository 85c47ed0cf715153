"""Following a live scene in a test."""

import time
from contextlib import closing

import pytest

from bev_plugins.scene import read_scene
from tests.helpers import PATIENCE
from tests.recordings import SIZE, picture, scene_of

COUNTING = [picture(number) for number in range(100)]


class Run:
    """A scene's instants as `predict` gets them, and the events so far."""

    def __init__(self, stack, folder, urls, size=SIZE):
        self.scene, self.events = read_scene(scene_of(folder, urls, size), lenient=True), []
        self.instants = stack.enter_context(closing(self.scene.footage.instants(unseen=True)))

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        for instant in self.instants:
            self.events += instant.events
            if condition(instant):
                return instant
            assert time.monotonic() < deadline, self.events
        pytest.fail("The footage has ended.")

    def showing(self, *names):
        return self.until(lambda instant: set(instant.images) == set(names))

    def words(self, name):
        return [each.event for each in self.events if each.camera == name]
