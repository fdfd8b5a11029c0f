"""The live service: bus, joining of parts, store, running WCR and metrics."""
