/* Runs the words of the file "x" through exported.h into "y". With TIMED, it prints the instructions
 * that a sample takes on a Cortex-M under qemu. */
#include <stdio.h>

#include "exported.h"

enum { BLOCK = 50, INSTRUCTIONS_PER_TICK = 40 };

int main(void) {
    static WORD x[BLOCK][INPUTS], y[BLOCK][OUTPUTS];
    static separator_state s;
    FILE *in = fopen("x", "rb"), *out = fopen("y", "wb");
    s = separator_exported;
    while (fread(x, sizeof x, 1, in)) {
#ifdef TIMED
        volatile uint32_t *systick = (uint32_t *)0xE000E010;
        systick[1] = 0xFFFFFF, systick[2] = 0, systick[0] = 5;
        const uint32_t before = systick[2];
#endif
        for (int t = 0; t < BLOCK; t++) separator_step(&s, x[t], y[t]);
#ifdef TIMED
        printf("%u\n", (unsigned)(((before - systick[2]) & 0xFFFFFF) * INSTRUCTIONS_PER_TICK / BLOCK));
#endif
        fwrite(y, sizeof y, 1, out);
    }
    return fclose(out);
}
