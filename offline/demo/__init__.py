"""The demonstration and its synthetic data."""
