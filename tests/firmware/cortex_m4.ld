/* The MPS2 AN386 board, as qemu has it. Everything is loaded into its first 4 MB of RAM. */
MEMORY { RAM (rwx) : ORIGIN = 0, LENGTH = 4M }
SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text*) KEEP(*(.init)) KEEP(*(.fini)) *(.rodata*) } > RAM
    .init_array : { __init_array_start = .; KEEP(*(.init_array*)) __init_array_end = .; } > RAM
    .ARM.exidx : { *(.ARM.exidx*) } > RAM
    .data : { *(.data*) } > RAM
    .bss : { __bss_start__ = .; *(.bss*) *(COMMON) __bss_end__ = .; } > RAM
    end = .;
    __end__ = .;
}
