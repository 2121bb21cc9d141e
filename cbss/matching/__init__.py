"""Second-order separation by matching the correlations of frames."""
