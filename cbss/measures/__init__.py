"""How well signals are separated."""
