#pragma once

#include "arch/arch.h"

// Indexes into Registers.general: the order of struct user_regs_struct (arch/x86/include/asm/user_64.h).
enum { R15, R14, R13, R12, RBP, RBX, R11, R10, R9, R8, RAX, RCX, RDX, RSI, RDI, ORIG_RAX, RIP, CS, EFLAGS, RSP };

extern const Arch x86_64_arch;
