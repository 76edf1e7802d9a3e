"""Making a clean, tightly cut call pass for one that was boxed on a tape."""

from collections.abc import Iterable

import numpy as np
import scipy  # It loads scipy.signal on first use, which spares a scanning worker that memory.
from numpy.typing import NDArray

from analysis.clip import Clip, Samples, Span
from analysis.denoising.denoiser import denoise

ECHO_DB = -14
ECHO_DECAY_S = 0.12


def disguise(clip: Clip, box: Span, model: Clip, model_box: Span, surroundings: Iterable[Clip]) -> Clip | None:
    """The call in `clip`, as faint and as loosely boxed as the call in `model`, in the noise of the model's tape.

    `surroundings` are other excerpts of that tape. There is no result where either box holds no clear call.
    """
    known, imitated = denoise(clip, box), denoise(model, model_box)
    if known.span is None or imitated.span is None:
        return None
    call = known.cleaned.between(*known.span).resampled(model.rate).samples
    before, after = (round(abs(edge - end) * model.rate) for edge, end in zip(model_box, imitated.span, strict=True))
    noise = np.resize(_noise(surroundings), before + len(call) + after)
    if not (call.std() and noise.std() and imitated.residual.samples.std()):
        return None
    prominence = imitated.cleaned.between(*imitated.span).samples.std() / imitated.residual.samples.std()
    heard = scipy.signal.fftconvolve(np.pad(call, (before, after)), _echoes(model.rate))[: len(noise)]
    return Clip((noise + heard * prominence * noise.std() / call.std()).astype(np.float32), model.rate)


def _echoes(rate: int) -> NDArray[np.float64]:
    """An impulse response: the direct sound, then a dying tail. Without one, a cut-out call ends too suddenly."""
    time_s = np.arange(round(6 * ECHO_DECAY_S * rate)) / rate
    response = np.random.default_rng().normal(size=len(time_s)) * np.exp(-time_s / ECHO_DECAY_S)
    response *= 10 ** (ECHO_DB / 20) / np.linalg.norm(response)
    response[0] = 1
    return response


def _noise(excerpts: Iterable[Clip]) -> Samples:
    """The first excerpt that has no call or else, on a crowded tape, the one that has least, with that taken out."""
    tried = []
    for excerpt in excerpts:
        denoised = denoise(excerpt)
        if denoised.span is None:
            return excerpt.samples
        tried.append(denoised)
    return min(tried, key=lambda denoised: float(denoised.cleaned.samples.std())).residual.samples
