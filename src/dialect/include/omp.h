// Clang's header, with locks of the sizes that GCC's has: they may lie in structures that a .cpp file shares,
// and GCC's runtime fills them. LLVM's needs no more.
#pragma once
#pragma clang system_header

#define omp_lock_t __clang_omp_lock_t
#define omp_nest_lock_t __clang_omp_nest_lock_t
#include_next <omp.h>
#undef omp_lock_t
#undef omp_nest_lock_t

#define __HONE_LOCK(name, Word, words)                                                                       \
  typedef struct {                                                                                           \
    Word __state[words];                                                                                     \
  } omp_##name##_t;                                                                                          \
  void omp_init_##name(omp_##name##_t *) noexcept __asm__("omp_init_" #name);                                \
  void omp_init_##name##_with_hint(omp_##name##_t *,                                                         \
                                   omp_lock_hint_t) noexcept __asm__("omp_init_" #name "_with_hint");        \
  void omp_destroy_##name(omp_##name##_t *) noexcept __asm__("omp_destroy_" #name);                          \
  void omp_set_##name(omp_##name##_t *) noexcept __asm__("omp_set_" #name);                                  \
  void omp_unset_##name(omp_##name##_t *) noexcept __asm__("omp_unset_" #name);                              \
  int omp_test_##name(omp_##name##_t *) noexcept __asm__("omp_test_" #name);

extern "C++" {
__HONE_LOCK(lock, int, 1)
__HONE_LOCK(nest_lock, long, 2)
}
#undef __HONE_LOCK
