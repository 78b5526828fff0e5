"""The pilots that follow a person and approach a target, and what they remember of them."""
