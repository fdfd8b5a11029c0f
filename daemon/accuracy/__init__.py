"""Running accuracy: pure bookkeeping and statistics, with no network, clock or disk."""
