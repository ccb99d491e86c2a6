// A library for LD_PRELOAD that hides AVX-512 from its process. JAX's matrix products ask the processor what it has,
// and ignore the flag that holds the rest of XLA to AVX2. Linux can make CPUID fault, and the handler answers instead.
#define _GNU_SOURCE
#include <asm/prctl.h>
#include <cpuid.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static long allow_cpuid(int allowed) { return syscall(SYS_arch_prctl, ARCH_SET_CPUID, allowed); }

static void answer(int number, siginfo_t *info, void *context) {
  greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
  const unsigned char *code = (const unsigned char *)registers[REG_RIP];
  if (info->si_code != SI_KERNEL || code[0] != 0x0f || code[1] != 0xa2) {
    signal(number, SIG_DFL);  // A real fault, which will now recur.
    return;
  }
  unsigned leaf = registers[REG_RAX], subleaf = registers[REG_RCX], a, b, c, d;
  allow_cpuid(1);
  __cpuid_count(leaf, subleaf, a, b, c, d);
  allow_cpuid(0);
  // The bits of AVX-512, AMX and AVX10.
  if (leaf == 7 && subleaf == 0) b &= ~0xdc230000, c &= ~0x5842, d &= ~0x3c0010c;
  if (leaf == 7 && subleaf == 1) a &= ~0x20, d &= ~0x80000;
  registers[REG_RAX] = a, registers[REG_RBX] = b, registers[REG_RCX] = c, registers[REG_RDX] = d;
  registers[REG_RIP] += 2;
}

__attribute__((constructor)) static void hide(void) {
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx512f")) return;
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = answer, .sa_flags = SA_SIGINFO}, NULL);
  if (allow_cpuid(0)) {
    perror("this machine cannot hide AVX-512 from a peer");
    exit(1);
  }
}
