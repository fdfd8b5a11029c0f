"""The recogniser's vocabulary, pronunciations and n-grams, over shared word ids."""
