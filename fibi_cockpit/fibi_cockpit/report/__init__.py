"""Says what happened in a recorded flight, and why: as a list of events, and as a page."""
