"""Hands a separation to MNE, as a fitted `mne.preprocessing.ICA`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._support.extras import require


def _scales(info: Any, mixing: NDArray) -> NDArray:
    """As in MNE's own fits, channels of one type share a scale, so scalp maps keep their shape."""
    types, powers = np.array(info.get_channel_types()), (mixing**2).sum(1)
    return np.array([np.sqrt(powers[types == own].mean()) or 1.0 for own in types])[:, None]


def as_mne(
    info: Any,
    components: NDArray,
    mixing: NDArray,
    mean: NDArray,
    leaves_a_rest: bool,
    samples: int,
) -> Any:
    """`info` has just the fitted channels. If the model `leaves_a_rest`, it has fewer sources than
    the data's rank."""
    mne = require("mne", "mne")
    channels, count = mixing.shape
    scales = _scales(info, mixing)
    axes, spreads, turn = np.linalg.svd(mixing / scales)

    ica = mne.preprocessing.ICA(count, method="infomax", verbose=False)
    ica.method, ica.fit_params, ica.current_fit = "cbss", {}, "raw"
    ica.info, ica.ch_names = info.copy(), list(info.ch_names)
    # MNE would apply them again, to fewer channels than they were made for.
    ica.info["projs"].clear()
    ica.n_components_, ica.n_samples_, ica.n_iter_, ica.reject_ = count, samples, 0, None
    ica.pca_components_ = axes.T
    ica.pca_explained_variance_ = np.pad(spreads**2, (0, channels - count))
    ica.mixing_matrix_ = spreads[:, None] * turn
    ica.unmixing_matrix_ = turn.T / spreads
    ica.pre_whitener_, ica.pca_mean_ = scales, mean / scales[:, 0]
    ica._update_ica_names()
    if leaves_a_rest:
        # MNE takes the rest to be orthogonal to the sources. This whitener makes it so, and acts
        # on the sources as the scales do. MNE uses a matrix only if there is a noise covariance.
        inside, outside = mixing @ components, axes[:, count:]
        rest = np.eye(channels) - inside
        ica.pre_whitener_ = inside / scales + outside @ outside.T @ (rest / scales)
        ica.pca_mean_ = ica.pre_whitener_ @ mean
        covariance = np.linalg.inv(ica.pre_whitener_.T @ ica.pre_whitener_)
        ica.noise_cov = mne.Covariance(covariance, ica.ch_names, [], [], samples, verbose=False)
    return ica
