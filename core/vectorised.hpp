#pragma once

/// Compiles a function for several widths of vector, of which the loader picks the widest that the
/// CPU has. Arm needs none, since every 64-bit core has NEON. Keep such a function to plain loops:
/// Clang may leave out the constructors of templates that only it uses.
#if defined(__x86_64__) && defined(__GLIBC__)
#define CROSSTALK_VECTORISED __attribute__((target_clones("default", "avx2", "avx512f")))
#else
#define CROSSTALK_VECTORISED
#endif
