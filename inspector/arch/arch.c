#include "arch/x86_64.h"

#include <elf.h>

const Arch *arch_find(unsigned elf_machine) {
    return elf_machine == x86_64_arch.elf_machine ? &x86_64_arch : NULL;
}

const char *arch_describe_unsupported(unsigned elf_machine) {
#define SUPPORTED ", and only x86-64 is supported"
    return elf_machine == EM_AARCH64 ? "AArch64" SUPPORTED
           : elf_machine == EM_386   ? "32-bit x86" SUPPORTED
                                     : "another architecture" SUPPORTED;
}

Registers registers_of_frame(const Arch *arch, Address pc, Address sp, Address fp) {
    Registers registers = {pc, sp, .fp = fp};
    registers.general[arch->pc] = pc;
    registers.general[arch->sp] = sp;
    registers.general[arch->fp] = fp;
    return registers;
}
