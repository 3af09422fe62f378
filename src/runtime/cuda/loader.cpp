#include "runtime/cuda/loader.h"

#include "protocol/messages.h"
#include "support/error.h"

#include <algorithm>
#include <utility>

namespace hone::runtime {
namespace {

std::string keyOf(const Loader::Code &code) { return protocol::digestOf(code.entryName + code.fatbin); }

} // namespace

Loader::SafePoint::SafePoint(Loader &loader)
    : loader_(loader), wasSafe_(std::exchange(loader.isSafe_, true)) {
  std::erase_if(loader.expected_, [&](Expected &expected) {
    return expected.hasArrived() && (loader.deferred_.push_back(std::move(expected.work)), true);
  });
  for (std::function<void()> &work : std::exchange(loader.deferred_, {}))
    loader.atSafePoint(std::move(work));
}

void Loader::expect(std::function<bool()> hasArrived, std::function<void()> work) {
  expected_.push_back({std::move(hasArrived), std::move(work)});
}

bool Loader::hasWork() const {
  return !deferred_.empty() ||
         std::ranges::any_of(expected_, [](const Expected &expected) { return expected.hasArrived(); });
}

void Loader::atSafePoint(std::function<void()> work) {
  if (!isSafe_) {
    deferred_.push_back(std::move(work));
    return;
  }
  const RelaxedCapture relaxed(driver_);
  work();
}

Loader::Module Loader::loadNow(const Code &code) const {
  try {
    // Never unloaded, as that too waits for the device. It goes with the context.
    CUmodule module = nullptr;
    CUfunction function = nullptr;
    checkDriver(driver_.moduleLoadData(&module, code.fatbin.data()), "cuModuleLoadData");
    checkDriver(driver_.moduleGetFunction(&function, module, code.entryName.c_str()), "cuModuleGetFunction");
    return {.function = function};
  } catch (const Error &error) {
    return {.error = error.what()};
  }
}

std::shared_ptr<const Loader::Module> Loader::load(Code code) {
  auto module = std::make_shared<Module>();
  const auto takePreloaded = [this, module, key = *askedFor_.insert(keyOf(code)).first] {
    auto found = preloaded_.extract(key);
    if (found)
      *module = std::move(found.mapped());
    return !found.empty();
  };
  if (!takePreloaded())
    atSafePoint([=, this, code = std::move(code)] {
      if (!takePreloaded())
        *module = loadNow(code);
    });
  return module;
}

void Loader::preload(const Code &code) {
  if (const std::string key = keyOf(code); !askedFor_.contains(key) && !preloaded_.contains(key))
    preloaded_.emplace(key, loadNow(code));
}

} // namespace hone::runtime
