/* Separates interleaved 32-bit floats from stdin to stdout.
 *
 *     cc -O2 -Icsrc examples/separate_stream.c csrc/cbss.c csrc/cbss_f32.c -lm -o separate_stream
 *     ./separate_stream < mixed.f32 > separated.f32
 */
#include <math.h>
#include <stdio.h>

#include "cbss.h"

enum { CHANNELS = 2, BLOCK = 256 };

int main(void) {
    static float memory[CBSS_MEMORY(online_ica, CHANNELS)];
    float x[BLOCK][CHANNELS], y[BLOCK][CHANNELS], settings[] = {INFINITY};
    cbss_separator ica;
    cbss_status status =
        cbss_init(&ica, &cbss_online_ica_f32, CHANNELS, settings, memory, sizeof memory);
    size_t count;
    while (status == CBSS_OK && (count = fread(x, sizeof *x, BLOCK, stdin)) > 0) {
        status = cbss_block(&ica, x, y, count);
        if (status == CBSS_OK && fwrite(y, sizeof *y, count, stdout) != count) return 1;
    }
    if (status != CBSS_OK)
        fputs(status == CBSS_BAD_INPUT ? "the input is not finite\n" : "the separator failed\n",
              stderr);
    return status != CBSS_OK;
}
