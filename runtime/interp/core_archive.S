/* Embeds the core classes, so that oopvm needs no file beside it. */
    .section .rodata
    .balign 8
    .globl core_archive
core_archive:
    .incbin ARCHIVE

    .section .note.GNU-stack, "", @progbits
