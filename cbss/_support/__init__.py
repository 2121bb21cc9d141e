"""What the separators and the lab share. Only `kernels` imports anything compiled."""
