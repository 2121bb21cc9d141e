/* The verbs of the frame accumulator, which are the same for every number type. */
#include "cbss.h"

enum { MOST_CHANNELS = 4 * CBSS_MAX_CHANNELS }; /* frames cost less than a recursion */

static size_t longest(const size_t *lags, size_t count) {
    size_t found = 0;
    while (count--) found = lags[count] > found ? lags[count] : found;
    return found;
}

size_t cbss_frames_bytes(const cbss_frame_type *type, size_t channels, const size_t *lags,
                         size_t lag_count) {
    return sizeof(double) * CBSS_FRAMES_MEMORY(type->scalar_bytes, type->parts * channels,
                                               lag_count, longest(lags, lag_count));
}

cbss_status cbss_frames_init(cbss_frames *frames, const cbss_frame_type *type, size_t channels,
                             const size_t *lags, size_t lag_count, const void *origin,
                             double *memory, size_t bytes) {
    if (channels < 1 || channels > MOST_CHANNELS) return CBSS_BAD_CHANNELS;
    if (!memory || bytes < cbss_frames_bytes(type, channels, lags, lag_count))
        return CBSS_BAD_MEMORY;
    *frames = (cbss_frames){type, memory, lags, channels, lag_count, longest(lags, lag_count), 0};
    type->start(frames, origin);
    return CBSS_OK;
}

void cbss_frames_push(cbss_frames *frames, const void *x, size_t count) {
    frames->type->push(frames, x, count, (ptrdiff_t)frames->channels, 1);
}

cbss_status cbss_frames_finish(cbss_frames *frames, void *correlations, void *mean) {
    if (frames->count <= frames->longest_lag) return CBSS_TOO_SHORT;
    return frames->type->finish(frames, correlations, mean) ? CBSS_OK : CBSS_BAD_INPUT;
}
