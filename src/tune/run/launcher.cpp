#include "tune/run/launcher.h"

#include <thread>
#include <utility>

namespace hone::tune {

Launcher::Launcher(const Target &target, const Spec &spec, const KernelCode &code, const std::string &fatbin,
                   const Shape &shape)
    : driver_(target.device), shape_(shape) {
  CUdevice device = 0;
  CUcontext context = nullptr;
  CUmodule module = nullptr;
  try {
    driver_.call(driver_.deviceGet, &device, target.index);
    driver_.call(driver_.devicePrimaryCtxRetain, &context, device);
    driver_.call(driver_.ctxSetCurrent, context);
    for (const Argument &argument : spec.arguments.list) {
      Placed &placed = arguments_[&argument] = {argument.data.copy()};
      if (argument.passing == Argument::Passing::Value)
        parameters_.push_back(placed.initial.bytes.data());
      if (argument.passing != Argument::Passing::Address)
        continue;
      driver_.call(driver_.memAlloc, &placed.address, argument.data.size());
      parameters_.push_back(&placed.address);
      restore(placed);
    }
  } catch (const Rejection &rejection) {
    // No configuration is to blame, so none must be recorded as failed.
    fail("cannot use {}: {}", target.name, rejection.what());
  }

  driver_.call(driver_.moduleLoadData, &module, fatbin.data());
  driver_.call(driver_.moduleGetFunction, &function_, module, code.entry.c_str());
  for (const auto &[argument, symbol] : code.variables) {
    Placed variable = arguments_[argument];
    driver_.call(driver_.moduleGetGlobal, &variable.address, nullptr, module, symbol.c_str());
    restore(variable);
    if (argument->passing == Argument::Passing::Nothing)
      arguments_[argument] = variable;
  }
  if (shape.sharedBytes)
    driver_.call(driver_.funcSetAttribute, function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                 shape.sharedBytes);
  driver_.call(driver_.eventCreate, &start_, CU_EVENT_DEFAULT);
  driver_.call(driver_.eventCreate, &end_, CU_EVENT_DEFAULT);
}

double Launcher::launch() {
  if (std::exchange(hasRun_, true))
    for (const auto &[argument, placed] : arguments_)
      if (argument->isOutput && placed.address)
        restore(placed);
  const auto &[grid, block, sharedBytes] = shape_;
  float milliseconds = 0;
  // On an idle GPU, the events would also time the host's launch.
  const CUhostFn holdStream = [](void *) { std::this_thread::sleep_for(std::chrono::microseconds(100)); };
  driver_.call(driver_.launchHostFunc, nullptr, holdStream, nullptr);
  driver_.call(driver_.eventRecord, start_, nullptr);
  driver_.call(driver_.launchKernel, function_, grid[0], grid[1], grid[2], block[0], block[1], block[2],
               sharedBytes, nullptr, parameters_.data(), nullptr);
  driver_.call(driver_.eventRecord, end_, nullptr);
  driver_.call(driver_.streamSynchronize, nullptr);
  driver_.call(driver_.eventElapsedTime, &milliseconds, start_, end_);
  return milliseconds;
}

std::optional<std::vector<std::byte>> Launcher::read(const Argument &argument) const {
  const CUdeviceptr address = arguments_.at(&argument).address;
  if (!address)
    return std::nullopt;
  std::vector<std::byte> bytes(argument.data.size());
  driver_.call(driver_.memcpyDtoH, bytes.data(), address, bytes.size());
  return bytes;
}

void Launcher::restore(const Placed &placed) const {
  driver_.call(driver_.memcpyHtoD, placed.address, placed.initial.bytes.data(), placed.initial.bytes.size());
}

} // namespace hone::tune
