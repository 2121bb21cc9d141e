"""How well recordings of speech are separated."""

import warnings

from matching import accuracy


def main():
    warnings.simplefilter("ignore")
    accuracy()
