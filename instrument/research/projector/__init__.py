"""The classroom page: a QR code of the study link, and anonymous score histograms."""
