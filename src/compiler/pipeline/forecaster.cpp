#include "compiler/pipeline/forecaster.h"

#include "compiler/ir/launch_plan.h"
#include "compiler/ir/parameter_fields.h"
#include "gpu/occupancy.h"

using namespace llvm;

namespace hone::pipeline {

Forecaster::Forecaster(std::unique_ptr<Module> optimized, const protocol::CompileRequest &request)
    : rules_(keep(std::move(optimized)), analyses_),
      device_(gpu::modelOfDevice(request.deviceArch, std::max(request.multiprocessors, 1U))) {
  launch_ = {.multiprocessors = device_.multiprocessors, .l2Bytes = static_cast<double>(device_.l2Bytes)};
  for (const auto &[slot, value] : zip(request.kernel.slots, request.launch.values))
    if (slot.type == protocol::Slot::Type::Integer)
      launch_.arguments[slot.place] = value;
}

Function &Forecaster::keep(std::unique_ptr<Module> module) {
  return *find_if(*modules_.emplace_back(std::move(module)), ir::isKernel);
}

void Forecaster::addForm(const std::string &recipe, std::unique_ptr<Module> lowered) {
  Function &kernel = keep(std::move(lowered));
  const schedule::Space space = spaceOfForm(kernel);
  workload::Launch launch = launch_;
  for (unsigned axis = 0; axis < schedule::firstGridAxis; ++axis) {
    launch.block[axis] = space.sizes[axis];
    launch.grid[axis] = space.sizes[schedule::firstGridAxis + axis];
    launch.usedGrid[axis] = space.used[schedule::firstGridAxis + axis];
  }
  forms_.try_emplace(recipe, space, kernel, analyses_, launch);
}

schedule::Space Forecaster::spaceOfForm(const Function &kernel) const {
  const protocol::LaunchShape shape = ir::launchShapeOf(kernel), programs;
  if (shape.grid == programs.grid && shape.block == programs.block)
    return rules_.space();
  const protocol::TypicalLaunch launch = ir::attachedLaunch(*kernel.getParent());
  const auto threads = static_cast<unsigned>(launch.evaluate(shape.blockThreads()).value_or(1));
  const uint64_t resident =
      uint64_t{device_.multiprocessors} * gpu::residentBlocks(device_.architecture, {threads});
  schedule::Indices sizes;
  for (const auto [formula, size] : zip(concat<const protocol::Formula>(shape.block, shape.grid), sizes))
    size = std::max<uint64_t>(launch.evaluate(formula, resident).value_or(1), 1);
  return {sizes};
}

uint64_t Forecaster::sharedBytesOf(const schedule::Schedule &schedule) {
  const auto [fixed, dynamic] = rules_.sharedBytesOf(rules_.membersOf(schedule));
  return fixed + dynamic;
}

Forecast Forecaster::forecast(const Recipe &recipe) {
  const auto whole = forms_.find(recipe.name());
  const SmallVector<StringRef> steps = whole == forms_.end() ? recipe.schedule() : SmallVector<StringRef>();
  const schedule::Schedule schedule(whole == forms_.end() ? rules_.space() : whole->second.space, steps);
  if (ir::Refusal refusal = steps.empty() ? ir::Refusal() : rules_.refuse(schedule))
    return {.refusal = std::move(refusal), .isMisfit = rules_.refuseShape(schedule).has_value()};
  Forecast forecast{.profile = {.blocks = schedule.blocks(),
                                .threads = static_cast<unsigned>(schedule.threads()),
                                .sharedBytes = sharedBytesOf(schedule) - sharedBytesOf({rules_.space(), {}})},
                    .members = schedule.members()};
  const auto rest = forms_.find(
      Recipe{{recipe.steps.begin() + static_cast<ptrdiff_t>(steps.size()), recipe.steps.end()}}.name());
  if (rest != forms_.end()) {
    workload::Estimator &estimator = rest->second.estimator;
    forecast.profile.work = estimator.estimate(schedule);
    forecast.profile.registers = estimator.addedRegisters(schedule);
    forecast.restsOnData = estimator.restsOnData();
  }
  return forecast;
}

} // namespace hone::pipeline
