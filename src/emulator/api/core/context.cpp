#include "emulator/api/core/context.h"

#include "emulator/api/core/address_space.h"
#include "emulator/api/core/api_lock.h"
#include "emulator/api/core/device.h"
#include "emulator/api/core/registry.h"

#include <cstdio>
#include <utility>

namespace hone::emulator {
namespace {

// Nothing here is destroyed at exit, when the program's own destructors may still call CUDA.

uint64_t lastId = 0;

/// Those of the primary contexts come first.
std::vector<ContextHandle *> &handles() {
  static std::vector<ContextHandle *> &all = *[] {
    auto primaries = std::make_unique<std::vector<ContextHandle *>>();
    for (int device = 0; device < deviceCount(); ++device)
      primaries->push_back(new ContextHandle{.device = device, .isPrimary = true});
    return primaries.release();
  }();
  return all;
}

std::vector<Context *> &liveContexts() {
  static auto &contexts = *new std::vector<Context *>;
  return contexts;
}

// A library's destructor runs after the program's exit handlers, which may launch kernels.
[[gnu::destructor]] void flushAtExit() {
  const std::lock_guard lock(apiMutex());
  for (Context *context : liveContexts())
    context->flushPrinted();
}

} // namespace

Objects &objects() {
  static Objects &all = *new Objects;
  return all;
}

ContextHandle &ContextHandle::primary(int device) {
  requireDevice(device);
  return *handles()[device];
}

ContextHandle &ContextHandle::create(int device, unsigned flags) {
  requireDevice(device);
  return *handles().emplace_back(new ContextHandle{.device = device, .isPrimary = false, .flags = flags});
}

ContextHandle &ContextHandle::at(const void *handle) {
  const auto found = std::ranges::find(handles(), handle);
  require(found != handles().end(), cudaErrorDeviceUninitialized);
  return **found;
}

const std::shared_ptr<Context> &ContextHandle::start() {
  if (!live) {
    live = std::make_shared<Context>(*this);
    id = ++lastId;
    liveContexts().push_back(live.get());
    addressSpace().updateAccess();
    Registry::instance().restoreManagedVariables(*live);
  }
  return live;
}

void ContextHandle::stop() {
  const std::shared_ptr<Context> context = live;
  if (!context)
    return;
  scheduler().waitUntilIdle(*context);
  if (live != context)
    return;
  context->flushPrinted();
  context->streams.abandonCaptures();
  context->failure = cudaErrorContextIsDestroyed;
  live = nullptr;
  id = 0;
  std::erase(liveContexts(), context.get());
  for (Context *other : liveContexts())
    other->peers.erase(context.get());

  const auto isOwned = [&](const auto &object) { return &object.context == context.get(); };
  Objects &all = objects();
  all.functions.removeIf([&](const Function &function) { return isOwned(function.module); });
  all.modules.removeIf(isOwned);
  all.streams.removeIf(isOwned);
  all.events.removeIf(isOwned);
  all.mipmaps.removeIf(isOwned);
  all.arrays.removeIf(isOwned);
  addressSpace().releaseAllOf(*context);
}

Context::~Context() {
  modules.clear();
  addressSpace().forgetVariablesGoneFrom(*this);
}

const std::vector<Context *> &Context::all() { return liveContexts(); }

void Context::await(const Operations &operations) {
  // Another thread may reset the device meanwhile.
  const std::shared_ptr<Context> self = shared_from_this();
  for (const OperationPtr &operation : operations)
    scheduler().waitFor(operation);
  flushPrinted();
  requireHealthy();
}

void Context::synchronize() {
  streams.requireNoCapture();
  waitUntil(queue.end());
  await(scheduler().unfinishedOf(*this));
}

void Context::enablePeer(const Context &peer) {
  require(peers.insert(&peer).second, cudaErrorPeerAccessAlreadyEnabled);
  addressSpace().updateAccess();
}

void Context::disablePeer(const Context *peer) {
  require(peers.contains(peer), cudaErrorPeerAccessNotEnabled);
  scheduler().waitUntilIdle(*this);
  peers.erase(peer);
  addressSpace().updateAccess();
}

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

Module &Context::load(DeviceCode code, Module *managedFrom) {
  return *objects().modules.add(
      modules.emplace_back(std::make_shared<Module>(*this, std::move(code), managedFrom)));
}

void Context::unload(Module &module) {
  std::erase_if(functionsByStub, [&](const auto &entry) { return &entry.second->module == &module; });
  std::erase_if(modulesByBinary, [&](const auto &entry) { return entry.second == &module; });
  objects().functions.removeIf([&](const Function &function) { return &function.module == &module; });
  objects().modules.remove(&module);
  std::erase_if(modules, [&](const auto &loaded) { return loaded.get() == &module; });
  addressSpace().forgetVariablesGoneFrom(*this);
}

} // namespace hone::emulator
