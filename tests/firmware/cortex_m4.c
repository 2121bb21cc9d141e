/* Starts a Cortex-M4F or M3: turns any floating-point unit on, and enters newlib. */
#include <stdint.h>

void _start(void);

static void reset(void) {
#ifdef __ARM_FP
    *(volatile uint32_t *)0xE000ED88 |= 0xF << 20;
    __asm__ volatile("dsb; isb");
#endif
    _start();
}

__attribute__((section(".vectors"), used)) static const uintptr_t vectors[] = {4 << 20,
                                                                               (uintptr_t)reset};
