"""The frames and lags that are used unless others are given."""

LAGS = [0, 1, 2, 3, 5, 8, 13, 21, 34]
MANY = 24  # channels, from which products of matrices take most of the time
USUAL_FRAME = 128  # about 20 ms of speech, over which its power is steady
SHORTEST_FRAME = 16  # about a heartbeat at 250 Hz
VALUES = 2**21  # in all the matrices; it bounds the memory and the solver's time
FEWEST_FRAMES, MOST_FRAMES = 16, 16_384  # the range of the number at which frames merge


def usual_length(channels: int, samples: int) -> int:
    """Short enough to follow the power, and long enough to estimate a matrix."""
    shortest = max(4 * channels, min(USUAL_FRAME, samples // 32), SHORTEST_FRAME)
    return min(max(shortest, min(16 * channels, samples // 256)), samples // 2)


def short_length(channels: int) -> int:
    """For a closer look. Up to eight channels get the shortest frames; more need four samples
    each."""
    return SHORTEST_FRAME if 2 * channels <= SHORTEST_FRAME else 4 * channels


def lags(channels: int) -> list[int]:
    """With many channels each lag is dear, so there are fewer."""
    if channels < MANY:
        return LAGS
    return [0, *LAGS[1::2]][: max(2, VALUES // (4 * channels**2))]


def most_frames(channels: int, lag_count: int) -> int:
    """An even number."""
    return min(MOST_FRAMES, max(FEWEST_FRAMES, VALUES // (lag_count * channels**2))) // 2 * 2
