/* Starts a Cortex-M4F: turns the floating-point unit on, and enters newlib. */
#include <stdint.h>

void _start(void);

static void reset(void) {
    *(volatile uint32_t *)0xE000ED88 |= 0xF << 20;
    __asm__ volatile("dsb; isb");
    _start();
}

__attribute__((section(".vectors"), used)) static const uintptr_t vectors[] = {4 << 20,
                                                                               (uintptr_t)reset};
