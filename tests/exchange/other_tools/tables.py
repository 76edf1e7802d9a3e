"""Tables and options that several tests import, and what an import left."""

from annotations.calls.models import Box, Call

ORCAS = ("--holds", "orca")


BIRDNET = """Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)\t\
Species Code\tCommon Name\tConfidence
1\tSpectrogram 1\t1\t0\t3.0\t0\t15000\tkillwh\tKiller Whale\t0.8123
2\tSpectrogram 1\t1\t0\t3.0\t0\t15000\tbrdowl\tBarred Owl\t0.9512
3\tSpectrogram 1\t1\t3.0\t6.0\t0\t15000\tkillwh\tKiller Whale\t0.2
"""


PAMGUARD = "UID,UTC,ChannelBitmap,startSample,startSeconds,duration,detectionType\n"


def boxes(*more):
    return list(Box.objects.present().order_by("start_s", "pk").values_list("start_s", "end_s", "label__name", *more))


def orcas():
    return list(Call.objects.of_orcas().order_by("start_s").values_list("start_s", "end_s"))
