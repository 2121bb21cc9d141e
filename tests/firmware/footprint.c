/* Prints the RAM, stack and instructions per sample of METHOD on a Cortex-M4F under qemu. With
 * BARE, it is the smallest program that runs the method, for measuring flash. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>

#include "cbss.h"

#define PASTE(a, b, c) a##b##c
#define FLOAT_METHOD(name) PASTE(cbss_, name, _f32)
#define MEMORY(name) CBSS_MEMORY(name, CBSS_CHANNELS)

enum { BLOCK = 64, PAINTED = 1024, INSTRUCTIONS_PER_TICK = 40 };

static const float settings[] = {SETTINGS};
static float memory[MEMORY(METHOD)], x[BLOCK * CBSS_CHANNELS], y[BLOCK * CBSS_CHANNELS];
static cbss_separator separator;

#ifdef BARE
int main(void) {
    cbss_init(&separator, &FLOAT_METHOD(METHOD), CBSS_CHANNELS, settings, memory, sizeof memory);
    return (int)cbss_block(&separator, x, y, BLOCK);
}
#else
int main(void) {
    volatile uint32_t *systick = (uint32_t *)0xE000E010, *stack;
    uint32_t random = 1, ticks = 0, most = 0, depth = PAINTED;
    systick[1] = 0xFFFFFF, systick[2] = 0, systick[0] = 5;
    __asm__ volatile("mov %0, sp" : "=r"(stack));
    for (int i = 1; i <= PAINTED; i++) stack[-i] = 0xDEADBEEF;
    cbss_init(&separator, &FLOAT_METHOD(METHOD), CBSS_CHANNELS, settings, memory, sizeof memory);
    for (int block = 0; block < 100; block++) {
        for (int i = 0; i < BLOCK * CBSS_CHANNELS; i++)
            x[i] = (float)(int32_t)(random = random * 1664525 + 1013904223) * 8e-10f;
        uint32_t before = systick[2];
        if (cbss_block(&separator, x, y, BLOCK)) return 1;
        ticks = (before - systick[2]) & 0xFFFFFF;
        most = ticks > most ? ticks : most;
    }
    while (stack[-(int)depth] == 0xDEADBEEF) depth--;
    printf("%u %u %u %u\n", (unsigned)(sizeof memory + sizeof separator), (unsigned)(4 * depth),
           (unsigned)(ticks * INSTRUCTIONS_PER_TICK / BLOCK),
           (unsigned)(most * INSTRUCTIONS_PER_TICK / BLOCK));
    return 0;
}
#endif
