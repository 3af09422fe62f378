#include "emulator/api/context.h"

#include "emulator/api/registry.h"

#include <atomic>
#include <cstdio>
#include <utility>

namespace hone::emulator {
namespace {

// Not destroyed at exit, when the program's own destructors may still call CUDA.
Context *primaryContext = nullptr;
std::atomic<uint64_t> contextId = 1;

} // namespace

Context &Context::primary() {
  if (!primaryContext) {
    primaryContext = new Context;
    Registry::instance().restoreManagedVariables(*primaryContext);
  }
  return *primaryContext;
}

Context *Context::existing() { return primaryContext; }

void Context::reset() {
  if (!primaryContext)
    return;
  primaryContext->flushPrinted();
  delete std::exchange(primaryContext, nullptr);
  ++contextId;
}

uint64_t Context::currentId() { return contextId; }

void Context::flushPrinted() {
  if (!printed.empty())
    std::fwrite(printed.data(), 1, printed.size(), stdout);
  printed.clear();
}

DeviceHeap &Context::heap() {
  if (!heap_)
    heap_.emplace(memory.allocate(limits[cudaLimitMallocHeapSize], Allocation::Kind::Heap));
  return *heap_;
}

Function &Context::function(Module &module, std::string_view name) {
  const Symbol *symbol = module.program.find(name);
  require(symbol && symbol->function && symbol->function->isKernel, cudaErrorSymbolNotFound);
  return function(module, *symbol);
}

Function &Context::function(Module &module, const Symbol &kernel) {
  if (!module.functions.contains(&kernel))
    module.functions[&kernel] = functions.add(std::make_unique<Function>(module, kernel));
  return *module.functions[&kernel];
}

void Context::unload(Module &module) {
  std::erase_if(functionsByStub, [&](const auto &entry) { return &entry.second->module == &module; });
  std::erase_if(modulesByBinary, [&](const auto &entry) { return entry.second == &module; });
  for (const auto &[symbol, function] : module.functions)
    functions.remove(function);
  modules.remove(&module);
}

} // namespace hone::emulator
