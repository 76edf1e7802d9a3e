"""The tonal-peak denoiser of Ness, Lerch and Tzanetakis: it cleans a call and finds its ends."""
