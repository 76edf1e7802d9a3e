"""Why audio cannot be read. Each message is the plain cause, without the file's name."""


class UnreadableAudio(Exception):
    """The file holds no audio that can be used."""


class NotAudio(UnreadableAudio):
    """The file's content is in none of the supported formats."""


class BrokenSamples(UnreadableAudio):
    """The file opened, but part of its samples cannot be read."""
