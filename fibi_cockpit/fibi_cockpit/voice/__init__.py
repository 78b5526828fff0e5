"""One set of intents, for Alexa and for the command box."""
