"""What is reported: the sums of a sweep, and the result that is made of them."""
