#pragma once

#include "cache/probation.h"
#include "runtime/checks/comparer.h"
#include "runtime/compiles/compile_queue.h"

namespace hone::runtime {

/// What all kernels of a process share.
struct ProcessResources {
  ProcessResources(Policy policy, CompilerSettings compiler, protocol::Shipment shipment)
      : policy(std::move(policy)), shipment(std::move(shipment)),
        // The program is running, and the cores are its own.
        queue(std::move(compiler), std::clamp(std::thread::hardware_concurrency() / 4, 2U, 4U)),
        probation(queue.cache()) {}

  const Policy policy;
  const protocol::Shipment shipment;
  CompileQueue queue;
  cache::Probation probation;
  /// It grows whenever launches may no longer repeat an earlier dispatch.
  std::atomic<uint64_t> changes = 0;
  std::atomic<bool> hasFoundDifference = false;
};

/// What the kernels of one context share.
struct ContextResources {
  ContextResources(ProcessResources &process, const DriverApi &driver, const Clock &clock,
                   std::string deviceName)
      : process(process), clock(clock), deviceName(std::move(deviceName)),
        device(driver, !process.policy.loadsOnlyAtSafePoints), comparer(device) {}

  ProcessResources &process;
  const Clock &clock;
  /// The GPU and its driver.
  const std::string deviceName;
  DeviceContext device;
  Comparer comparer;
};

} // namespace hone::runtime
