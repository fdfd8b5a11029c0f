"""Acoustic and linguistic confusability, and the WCR table (Bouwman, Cranen and Boves)."""
