"""How good a bundle's confidences and predictions are on transcribed speech."""
