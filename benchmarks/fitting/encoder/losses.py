"""The encoder's layers in PyTorch, and what it is asked of a batch of scenes."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from analysis.encoder import network
from analysis.encoder.network import Encoding, Layer
from analysis.matching.features import CallFeatures
from analysis.matching.warping import QUERY_SHARE, QueryBank, best_paths
from benchmarks.fitting.encoder.scenes import Scene

SHARPNESS = 20
"""What a match's score is multiplied by, to give its log odds."""
# A pair of calls that is confused less often than this teaches nothing, so its path is not traced.
LEAST_CONFUSION = 0.004
PITCH_BLUR, PITCH_WEIGHT = 0.03, 0.5


def outputs_of(decibels: Tensor, weights: Mapping[str, Tensor]) -> Tensor:
    """The network's raw outputs by `[scene, frame, output]`, as `analysis.encoder.network` makes them."""

    def convolve(values: Tensor, layer: Layer) -> Tensor:
        weight = weights[f"{layer.name}.weight"].permute(3, 2, 0, 1).contiguous(memory_format=torch.channels_last)
        padding = (weight.shape[2] // 2 * layer.dilation, weight.shape[3] // 2)
        bias = weights[f"{layer.name}.bias"]
        return functional.conv2d(values, weight, bias, layer.stride, padding, (layer.dilation, 1))

    bels = decibels[:, None, :, network.BINS] / 10
    ripples = bels @ torch.from_numpy(network.cepstrum_matrix()).to(bels.device)
    with torch.autocast(bels.device.type, torch.bfloat16):
        views = []
        for layers, view in ((network.LINES, bels), (network.SPACING, ripples)):
            for layer in layers:
                view = convolve(view, layer).relu_()
            views.append(view.permute(0, 2, 3, 1).flatten(2)[:, :, None].permute(0, 3, 1, 2))
        hidden = convolve(torch.cat(views, 1), network.MIX).relu()
        for layer in network.CONTEXT:
            hidden = hidden + convolve(hidden, layer).relu()
        outputs = torch.cat([convolve(hidden, network.OUT), convolve(views[0], network.DETAIL)], 1)
        return outputs[..., 0].transpose(1, 2).float()


def losses_of(
    queries: Sequence[Scene], references: Sequence[Scene], weights: Mapping[str, Tensor]
) -> dict[str, Tensor]:
    """How badly the network pairs each query with its reference, finds the calls, and traces their voices."""
    scenes, device = [*queries, *references], weights["out.bias"].device

    def truth(name: str) -> Tensor:
        return torch.from_numpy(np.array([getattr(scene.call, name)[::2] for scene in scenes], np.float32)).to(device)

    outputs = outputs_of(torch.from_numpy(np.array([scene.decibels for scene in scenes])).to(device), weights)
    odds, shape, low, high, detail = outputs.split(network.OUTPUT_SIZES, 2)
    parts = (shape, 1 - network.DETAIL_SHARE), (detail, network.DETAIL_SHARE)
    frames = torch.cat([functional.normalize(part, dim=2) * share**0.5 for part, share in parts], 2)
    worth = odds[..., 0].detach().sigmoid() + 1e-6
    pitch = _pitch_loss(low, network.LOW_VOICE_HZ, truth("low_hz"))
    pitch = pitch + _pitch_loss(high, network.HIGH_VOICE_HZ, truth("high_hz"))
    return {
        "pairing": _pairing_loss(frames, worth),
        "sounding": functional.binary_cross_entropy_with_logits(odds[..., 0], truth("sounding")),
        "pitch": PITCH_WEIGHT * pitch,
    }


def _pitch_loss(logits: Tensor, grid_hz: np.ndarray, pitch_hz: Tensor) -> Tensor:
    """The cross entropy with each frame's pitch as a blurred class, or the first class where the voice is silent."""
    grid = torch.from_numpy(grid_hz).to(logits)
    target = (
        (-0.5 * ((pitch_hz.nan_to_num().clamp(min=1)[..., None] / grid).log() / PITCH_BLUR) ** 2).clamp(min=-30).exp()
    )
    voiced = target.sum(2, keepdim=True) > 0.5
    target = torch.cat([~voiced, voiced * target / target.sum(2, keepdim=True)], 2)
    return -(target * logits.log_softmax(2)).sum(2)[~pitch_hz.isnan()].mean()


def _pairing_loss(frames: Tensor, worth: Tensor) -> Tensor:
    """The cross entropy of the product's own DTW scores. The gradient runs along each pair's best path."""
    count = len(frames) // 2
    calls = [
        CallFeatures.of(Encoding(own, weights, own, own, np.ones_like(weights)))
        for own, weights in zip(frames.detach().cpu().numpy(), worth.cpu().numpy(), strict=True)
    ]
    scores = torch.from_numpy(QueryBank.whole(calls[:count]).scores(calls[count:]).T).to(frames)
    chances = (SHARPNESS * scores).softmax(0) + (SHARPNESS * scores).softmax(1) + torch.eye(count).to(frames)
    cells, shares = [], []
    for query, row in enumerate(chances.cpu().numpy()):
        rivals = np.flatnonzero(row > LEAST_CONFUSION)
        for rival, path in zip(rivals, best_paths(calls[query], [calls[count + n] for n in rivals]), strict=True):
            cells.append(np.column_stack([np.full((len(path), 2), (query, rival)), path]))
            shares.append(np.column_stack([1 / np.bincount(side)[side] for side in path.T]))
    query_of, rival_of, down, across = torch.from_numpy(np.concatenate(cells)).to(frames.device).T
    share_down, share_across = torch.from_numpy(np.concatenate(shares)).to(frames).T
    length = frames.shape[1]
    in_query, in_reference = query_of * length + across, (count + rival_of) * length + down
    flat_frames, flat_worth = frames.flatten(0, 1), (worth / worth.sum(1, keepdim=True)).flatten()
    similarity = (flat_frames.index_select(0, in_query) * flat_frames.index_select(0, in_reference)).sum(1)
    earned = similarity * (
        float(QUERY_SHARE) * share_across * flat_worth.index_select(0, in_query)
        + float(1 - QUERY_SHARE) * share_down * flat_worth.index_select(0, in_reference)
    )
    along = scores.new_zeros(count * count).index_add(0, query_of * count + rival_of, earned).view(count, count)
    logits, right = SHARPNESS * (scores + along - along.detach()), torch.arange(count, device=frames.device)
    return (functional.cross_entropy(logits, right) + functional.cross_entropy(logits.T, right)) / 2
