"""What a bundle's tables tell people: predictions, explanations and CSV."""
