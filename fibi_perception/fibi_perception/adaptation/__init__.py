"""Fine-tunes a model from a flight with no labels. See docs/adapt.md."""
