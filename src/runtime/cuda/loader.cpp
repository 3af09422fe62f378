#include "runtime/cuda/loader.h"

#include "support/error.h"

#include <utility>

namespace hone::runtime {
namespace {

std::string keyOf(const protocol::Part &part) { return protocol::digestOf(part.entryName + part.fatbin); }

} // namespace

Loader::SafePoint::SafePoint(Loader &loader) : loader_(loader), wasSafe_(loader.isSafe_) {
  for (std::function<void()> &work : std::exchange(loader.deferred_, {})) {
    const RelaxedCapture relaxed(loader.driver_);
    work();
  }
  loader.isSafe_ = true;
}

void Loader::atSafePoint(std::function<void()> work) {
  if (!isSafe_) {
    deferred_.push_back(std::move(work));
    return;
  }
  const RelaxedCapture relaxed(driver_);
  work();
}

Loader::Module Loader::loadNow(const protocol::Part &part) const {
  try {
    // Never unloaded, as that too waits for the device. It goes with the context.
    CUmodule module = nullptr;
    CUfunction function = nullptr;
    checkDriver(driver_.moduleLoadData(&module, part.fatbin.data()), "cuModuleLoadData");
    checkDriver(driver_.moduleGetFunction(&function, module, part.entryName.c_str()), "cuModuleGetFunction");
    return {.function = function};
  } catch (const Error &error) {
    return {.error = error.what()};
  }
}

std::shared_ptr<const Loader::Module> Loader::load(protocol::Part part) {
  auto module = std::make_shared<Module>();
  const auto takePreloaded = [this, module, key = keyOf(part)] {
    auto found = preloaded_.extract(key);
    if (found)
      *module = std::move(found.mapped());
    return !found.empty();
  };
  if (!takePreloaded())
    atSafePoint([=, this, part = std::move(part)] {
      if (!takePreloaded())
        *module = loadNow(part);
    });
  return module;
}

void Loader::preload(const cache::Cache &cache) {
  constexpr size_t variantsPerKernel = 8, maxModules = 512;
  const auto add = [&](const protocol::Part &part) {
    if (!part.fatbin.empty())
      preloaded_.emplace(keyOf(part), loadNow(part));
  };
  for (const std::string &key : cache.keysOfProgram()) {
    if (preloaded_.size() >= maxModules)
      return;
    for (protocol::Variant &variant : cache.recent(key, variantsPerKernel)) {
      add({variant.entryName, std::move(variant.fatbin)});
      for (const protocol::Form &form : variant.forms)
        std::ranges::for_each(form.parts, add);
    }
  }
}

} // namespace hone::runtime
