// Clang turns OpenMP directives into calls of LLVM's runtime, but a link line that works for nvcc has GCC's.
// These are the common calls of the one in terms of the other; LLVM's runtime serves GCC's calls too. honecc
// links them into an object as local functions, if they are all that it needs.

#include "shim/openmp_limits.h"

#include <cstdarg>
#include <cstdint>
#include <cstdlib>
#include <utility>

namespace {

using Count = unsigned long long;

} // namespace

extern "C" {
int omp_get_thread_num();
int omp_get_num_threads();
void GOMP_parallel(void (*)(void *), void *, unsigned threads, unsigned flags);
void GOMP_parallel_start(void (*)(void *), void *, unsigned threads);
void GOMP_parallel_end();
void GOMP_barrier();
bool GOMP_single_start();
void GOMP_critical_name_start(void **);
void GOMP_critical_name_end(void **);
bool GOMP_loop_ull_dynamic_start(bool up, Count begin, Count end, Count step, Count chunk, Count *, Count *);
bool GOMP_loop_ull_guided_start(bool up, Count begin, Count end, Count step, Count chunk, Count *, Count *);
bool GOMP_loop_ull_runtime_start(bool up, Count begin, Count end, Count step, Count *, Count *);
/// It continues a loop of any schedule.
bool GOMP_loop_ull_runtime_next(Count *, Count *);
void GOMP_loop_end_nowait();
}

namespace {

enum Schedule { StaticBlocks = 34, Guided = 36, FromEnvironment = 37 };

int withoutModifiers(int schedule) { return schedule & 0xffff; }

/// Zero leaves the number to the runtime.
thread_local unsigned requestedThreads;

struct Region {
  void (*body)();
  void *captures[hone::shim::maxOpenMpCaptures];
};

template <size_t> using Capture = void *;

/// A function ignores the arguments that it does not take.
template <size_t... Index> void enter(const Region &region, std::index_sequence<Index...>) {
  int thread = omp_get_thread_num();
  reinterpret_cast<void (*)(int *, int *, Capture<Index>...)>(region.body)(&thread, &thread,
                                                                           region.captures[Index]...);
}

// Clang numbers the iterations of every loop from 0 to `last`.

template <class T>
void shareStatically(int schedule, int *hasLast, T *first, T *last, auto *stride, Count chunk) {
  const Count thread = omp_get_thread_num(), threads = omp_get_num_threads(),
              total = static_cast<Count>(*last) + 1;
  Count begin = 0, size = chunk ? chunk : 1;
  if (withoutModifiers(schedule) == StaticBlocks) {
    const Count extra = total % threads;
    size = total / threads + (thread < extra);
    begin = thread * (total / threads) + (thread < extra ? thread : extra);
    *hasLast = size && begin + size == total;
    *stride = total;
  } else {
    size = size < total ? size : total;
    const Count chunks = total ? (total - 1) / size + 1 : 0;
    begin = thread < chunks ? thread * size : total;
    *hasLast = chunks && thread == (chunks - 1) % threads;
    *stride = size * (threads < chunks ? threads : chunks);
    size = thread < chunks ? size : 0;
  }
  *first = begin;
  *last = begin + size - 1;
}

/// A loop whose chunks are handed out as it runs. A thread is in several if regions nest.
struct Loop {
  Loop *outer;
  Count total, begin, end;
  bool started, hasChunk;
};
thread_local Loop *innermostLoop;

void startLoop(int schedule, Count total, Count chunk) {
  auto *loop = static_cast<Loop *>(std::malloc(sizeof(Loop)));
  if (!loop)
    std::abort();
  *loop = {.outer = std::exchange(innermostLoop, loop), .total = total};
  const auto start =
      withoutModifiers(schedule) == Guided ? GOMP_loop_ull_guided_start : GOMP_loop_ull_dynamic_start;
  loop->hasChunk = withoutModifiers(schedule) == FromEnvironment
                       ? GOMP_loop_ull_runtime_start(true, 0, total, 1, &loop->begin, &loop->end)
                       : start(true, 0, total, 1, chunk ? chunk : 1, &loop->begin, &loop->end);
}

template <class T> int nextChunk(int *hasLast, T *first, T *last, auto *stride) {
  Loop &loop = *innermostLoop;
  if (std::exchange(loop.started, true))
    loop.hasChunk = GOMP_loop_ull_runtime_next(&loop.begin, &loop.end);
  if (!loop.hasChunk) {
    GOMP_loop_end_nowait();
    std::free(std::exchange(innermostLoop, loop.outer));
    return 0;
  }
  *hasLast = loop.end == loop.total;
  *first = loop.begin;
  *last = loop.end - 1;
  *stride = 1;
  return 1;
}

} // namespace

extern "C" {

/// Only these functions would read it.
int __kmpc_global_thread_num(void *) { return 0; }

void __kmpc_push_num_threads(void *, int, int threads) { requestedThreads = threads; }

void __kmpc_fork_call(void *, int count, void (*body)(), ...) {
  Region region{.body = body};
  va_list captures;
  va_start(captures, body);
  for (int index = 0; index < count; ++index)
    region.captures[index] = va_arg(captures, void *);
  va_end(captures);
  const auto run = [](void *shared) {
    enter(*static_cast<Region *>(shared), std::make_index_sequence<hone::shim::maxOpenMpCaptures>());
  };
  GOMP_parallel(run, &region, std::exchange(requestedThreads, 0), 0);
}

void __kmpc_serialized_parallel(void *, int) {
  requestedThreads = 0;
  GOMP_parallel_start([](void *) {}, nullptr, 1);
}
void __kmpc_end_serialized_parallel(void *, int) { GOMP_parallel_end(); }

// NOLINTBEGIN(bugprone-macro-parentheses): the parameters are types.
#define HONE_LOOPS(suffix, Index, Step)                                                                      \
  void __kmpc_for_static_init_##suffix(void *, int, int schedule, int *hasLast, Index *first, Index *last,   \
                                       Step *stride, Step, Step chunk) {                                     \
    shareStatically(schedule, hasLast, first, last, stride, chunk);                                          \
  }                                                                                                          \
  void __kmpc_dispatch_init_##suffix(void *, int, int schedule, Index, Index last, Step, Step chunk) {       \
    startLoop(schedule, static_cast<Count>(last) + 1, chunk);                                                \
  }                                                                                                          \
  int __kmpc_dispatch_next_##suffix(void *, int, int *hasLast, Index *first, Index *last, Step *stride) {    \
    return nextChunk(hasLast, first, last, stride);                                                          \
  }
// NOLINTEND(bugprone-macro-parentheses)

HONE_LOOPS(4, int32_t, int32_t)
HONE_LOOPS(4u, uint32_t, int32_t)
HONE_LOOPS(8, int64_t, int64_t)
HONE_LOOPS(8u, uint64_t, int64_t)

void __kmpc_for_static_fini(void *, int) {}
void __kmpc_dispatch_deinit(void *, int) {}

void __kmpc_barrier(void *, int) { GOMP_barrier(); }
void __kmpc_flush(void *) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
int __kmpc_single(void *, int) { return GOMP_single_start(); }
void __kmpc_end_single(void *, int) {}
int __kmpc_master(void *, int) { return omp_get_thread_num() == 0; }
void __kmpc_end_master(void *, int) {}

/// The answer 1 has each thread add its own part, here under the lock.
int __kmpc_reduce_nowait(void *, int, int, size_t, void *, void *, void **lock) {
  GOMP_critical_name_start(lock);
  return 1;
}
void __kmpc_end_reduce_nowait(void *, int, void **lock) { GOMP_critical_name_end(lock); }

int __kmpc_reduce(void *, int, int, size_t, void *, void *, void **lock) {
  GOMP_critical_name_start(lock);
  return 1;
}
void __kmpc_end_reduce(void *, int, void **lock) {
  GOMP_critical_name_end(lock);
  GOMP_barrier();
}
}
