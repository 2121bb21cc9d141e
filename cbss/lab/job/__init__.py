"""What is asked: a scenario and a grid, checked and put in the form that C reads."""
