#include "compiler/pipeline/forecaster.h"

#include "compiler/ir/parameter_fields.h"

using namespace llvm;

namespace hone::pipeline {

Forecaster::Forecaster(std::unique_ptr<Module> optimized, const protocol::CompileRequest &request)
    : rules_(keep(std::move(optimized)), analyses_) {
  const gpu::Device device = gpu::modelOfDevice(request.deviceArch, std::max(request.multiprocessors, 1U));
  launch_ = {.multiprocessors = device.multiprocessors, .l2Bytes = static_cast<double>(device.l2Bytes)};
  const schedule::Space &space = rules_.space();
  for (unsigned axis = 0; axis < schedule::firstGridAxis; ++axis) {
    launch_.block[axis] = space.sizes[axis];
    launch_.grid[axis] = space.sizes[schedule::firstGridAxis + axis];
    launch_.usedGrid[axis] = space.used[schedule::firstGridAxis + axis];
  }
  for (const auto &[slot, value] : zip(request.kernel.slots, request.launch.values))
    if (slot.type == protocol::Slot::Type::Integer)
      launch_.arguments[slot.place] = value;
}

Function &Forecaster::keep(std::unique_ptr<Module> module) {
  return *find_if(*modules_.emplace_back(std::move(module)), ir::isKernel);
}

void Forecaster::addForm(const std::string &recipe, std::unique_ptr<Module> lowered) {
  estimators_.try_emplace(recipe, keep(std::move(lowered)), analyses_, launch_);
}

uint64_t Forecaster::sharedBytesOf(const schedule::Schedule &schedule) {
  const auto [fixed, dynamic] = rules_.sharedBytesOf(rules_.membersOf(schedule));
  return fixed + dynamic;
}

Forecast Forecaster::forecast(const Recipe &recipe) {
  const SmallVector<StringRef> steps = recipe.schedule();
  const schedule::Schedule schedule(rules_.space(), steps);
  if (ir::Refusal refusal = steps.empty() ? ir::Refusal() : rules_.refuse(schedule))
    return {.refusal = std::move(refusal), .isMisfit = rules_.refuseShape(schedule).has_value()};
  Forecast forecast{.profile = {.blocks = schedule.blocks(),
                                .threads = static_cast<unsigned>(schedule.threads()),
                                .sharedBytes = sharedBytesOf(schedule) - sharedBytesOf({rules_.space(), {}})},
                    .members = schedule.members()};
  const auto rest = estimators_.find(
      Recipe{{recipe.steps.begin() + static_cast<ptrdiff_t>(steps.size()), recipe.steps.end()}}.name());
  if (rest != estimators_.end()) {
    forecast.profile.work = rest->second.estimate(schedule);
    forecast.profile.registers = rest->second.addedRegisters(schedule);
    forecast.restsOnData = rest->second.restsOnData();
  }
  return forecast;
}

} // namespace hone::pipeline
