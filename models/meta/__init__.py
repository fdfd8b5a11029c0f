"""Meta-models of a phone recogniser's errors, and their decoder (Dasmahapatra and Cox)."""
