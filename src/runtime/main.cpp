// The C interface of libhone_runtime.so. No exception leaves it: on any failure the generic kernel runs.

#include "runtime/settings.h"
#include "support/log.h"

#include <cerrno>
#include <cstdlib>
#include <pthread.h>

namespace hone::runtime {
namespace {

// These two are never destroyed, as the program's own destructors may launch kernels. They are null in a
// forked child, which has neither their threads nor a usable CUDA context, and may have inherited a held
// lock.
std::atomic<WishGranter *> granter = nullptr;
std::atomic<Runtime *> runtime = nullptr;

template <class Call> auto guarded(Call call) noexcept {
  struct KeepErrno {
    ~KeepErrno() { errno = saved; }
    int saved = errno;
  } const keep;
  try {
    return call();
  } catch (const std::exception &error) {
    log("{}", error.what());
  }
  return std::invoke_result_t<Call>();
}

void startGranting(const HoneProgram *program) {
  static std::once_flag once;
  std::call_once(once, [] {
    if (const std::optional<Policy> policy = policyInEnvironment(/*complains=*/false);
        policy && policy->wishes())
      granter = new WishGranter(compilerInEnvironment());
    pthread_atfork(nullptr, nullptr, [] { granter = nullptr; });
    std::atexit([] {
      if (WishGranter *current = granter)
        current->stop();
    });
  });
  if (WishGranter *current = granter)
    current->start(*program);
}

void finish(int status, void *) {
  Runtime *current = runtime;
  // glibc goes on with the other handlers, and ends with the new status.
  if (current && guarded([&] { return current->finish(); }) && status == 0)
    std::exit(EXIT_FAILURE);
}

/// It is made when the program begins to use CUDA, which it may do in a forked child, or after setting
/// variables.
Runtime *runtimeFor(const HoneProgram &program) {
  static std::once_flag once;
  std::call_once(once, [&] {
    std::optional<Policy> policy = policyInEnvironment(/*complains=*/true);
    if (!policy)
      return;
    auto made = std::make_unique<Runtime>(
        RuntimeSettings{std::move(*policy), compilerInEnvironment(), shipmentInEnvironment()}, [] {
          WishGranter *current = granter;
          return current ? current->await() : std::set<std::string>();
        });
    if (!made->connect(program))
      return;
    runtime = made.release();
    pthread_atfork(nullptr, nullptr, [] { runtime = nullptr; });
    // After CUDA has started, so that it runs before CUDA's own.
    on_exit(finish, nullptr);
  });
  return runtime;
}

/// Unless `starts`, it does nothing before the program has begun to use CUDA.
template <auto member, bool starts = true, class... Arguments>
auto forward(const HoneProgram *program, Arguments... arguments) {
  using Result = decltype((runtime.load()->*member)(*program, arguments...));
  return guarded([&] {
    Runtime *current = runtime;
    if (!current && starts && program->objects)
      current = runtimeFor(*program);
    return current ? (current->*member)(*program, arguments...) : Result();
  });
}

constexpr HoneRuntime entries = {
    .start = [](const HoneProgram *program) { guarded([&] { startGranting(program); }); },
    .launch = [](const HoneProgram *program,
                 const HoneLaunch *launch) { return forward<&Runtime::launch>(program, std::cref(*launch)); },
    .afterAllocation = forward<&Runtime::afterAllocation>,
    .afterWait = forward<&Runtime::afterWait, false>,
    .afterKernelLoad = forward<&Runtime::afterKernelLoad>,
    .afterSetting = forward<&Runtime::afterSetting>,
    .afterGraphChange = forward<&Runtime::afterGraphChange, false>,
    .beforeReset = forward<&Runtime::beforeReset, false>,
    .unload = forward<&Runtime::unload, false>};

} // namespace
} // namespace hone::runtime

[[gnu::visibility("default")]] const HoneRuntime *hone_runtime_v4() { return &hone::runtime::entries; }
