"""Orca-like calls and hydrophone noise with known truth, for the sample collection, tests and benchmarks.

`repertoire` invents call types, `calls.simulate_call` makes one's sound, `noise.mix` puts that in noise at a known SNR,
and `scene.simulate_scene` gives continuous audio with a true box round each call. A seed gives the same sound again.
"""
