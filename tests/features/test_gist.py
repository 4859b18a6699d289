import numpy as np

from landsight.features import gist
from support.synthetic_images import draw_triangles


def apply_low_pass(planes):
    frequencies = np.fft.fftfreq(138, 1 / 138)
    return np.fft.ifft2(np.fft.fft2(planes) * 2 ** (-(frequencies**2 + frequencies[:, None] ** 2) / 16)).real


def compute_reference_gist(image):
    """An unoptimized float64 implementation of the definition."""
    channels = image.transpose(2, 0, 1)[::-1].astype(float)
    log_channels = np.pad(np.log(1.0 + channels), [(0, 0), (5, 5), (5, 5)], "symmetric")
    whitened = log_channels - apply_low_pass(log_channels)
    whitened /= 0.2 + np.sqrt(np.abs(apply_low_pass(whitened.mean(axis=0) ** 2)))
    frequencies = np.fft.fftfreq(128) + 1j * np.fft.fftfreq(128)[:, None]
    filters = []
    for scale, orientation_count in enumerate((8, 8, 4)):
        for orientation in range(orientation_count):
            angle = np.angle(np.exp(1j * (np.angle(frequencies) + np.pi * orientation / orientation_count)))
            radial_term = -3.5 * (np.abs(frequencies) / (0.3 / 1.85**scale) - 1) ** 2
            filters.append(np.exp(radial_term - 2 * np.pi * orientation_count**2 / 64 * angle**2))
    responses = np.abs(np.fft.ifft2(np.fft.fft2(whitened[:, None, 5:-5, 5:-5]) * filters))
    return responses.reshape(60, 4, 32, 4, 32).mean(axis=(2, 4)).ravel()


def test_gist_equals_the_reference_implementation():
    image = draw_triangles(0, 128, 128)
    assert np.allclose(gist.describe(image), compute_reference_gist(image), rtol=1e-3, atol=1e-5)
