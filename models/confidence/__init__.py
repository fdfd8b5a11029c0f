"""From evidence to calibrated probabilities: features and the combiner."""
