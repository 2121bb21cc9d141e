"""The parts of OnlineICA."""
