/* The verbs of cbss.h, which are the same for every recursion and number type. */
#include "cbss.h"

#include <stdint.h>

size_t cbss_state_bytes(const cbss_method *method, size_t n) {
    return method->number_bytes * (method->values + n * (method->vectors + n * method->matrices));
}

size_t cbss_memory_bytes(const cbss_method *method, size_t n) {
    return cbss_state_bytes(method, n) + (n > CBSS_SMALL ? method->number_bytes * CBSS_WORK(n) : 0);
}

cbss_status cbss_attach(cbss_separator *separator, const cbss_method *method, size_t channels,
                        void *memory, size_t bytes) {
    if (channels < 2 || channels > CBSS_MAX_CHANNELS ||
        (method->only_channels && channels != method->only_channels))
        return CBSS_BAD_CHANNELS;
    if (!memory || (uintptr_t)memory % method->alignment ||
        bytes < cbss_memory_bytes(method, channels))
        return CBSS_BAD_MEMORY;
    *separator = (cbss_separator){method, memory, channels, false};
    return CBSS_OK;
}

/* A plain loop, which keeps memcpy and memset out of a small firmware. */
static void restart(cbss_separator *separator, const char *settings) {
    const cbss_method *method = separator->method;
    const size_t bytes = cbss_state_bytes(method, separator->channels),
                 kept = method->settings_bytes;
    for (size_t i = 0; i < bytes; i++) ((char *)separator->memory)[i] = i < kept ? settings[i] : 0;
    method->start(separator->channels, separator->memory);
    separator->frozen = false;
}

cbss_status cbss_init(cbss_separator *separator, const cbss_method *method, size_t channels,
                      const void *settings, void *memory, size_t bytes) {
    cbss_status status = cbss_attach(separator, method, channels, memory, bytes);
    if (status == CBSS_OK) restart(separator, settings);
    return status;
}

void cbss_reset(cbss_separator *separator) { restart(separator, separator->memory); }

cbss_status cbss_block(cbss_separator *separator, const void *x, void *y, size_t count) {
    return separator->method->run(separator->channels, separator->memory, separator->frozen, x, y,
                                  count);
}

cbss_status cbss_step(cbss_separator *separator, const void *x, void *y) {
    return cbss_block(separator, x, y, 1);
}

void cbss_freeze(cbss_separator *separator, bool frozen) { separator->frozen = frozen; }

void cbss_demixing(const cbss_separator *separator, void *matrix, void *mean) {
    separator->method->demixing(separator->channels, separator->memory, matrix, mean);
}
