#include "jit/form_builder.h"

#include "support/error.h"

namespace hone::jit {
namespace {

/// CUDA reserves this much for every thread. For more it would wait for the device and take memory.
constexpr unsigned freeStackBytes = 1024;

BuiltForm refused(const pipeline::Recipe &recipe, protocol::Remark remark) {
  return {recipe.name(), {.remark = std::move(remark)}};
}

/// An entry's name is in its parameters' names too. It ends in a digest, so nothing else can match.
std::string renamed(std::string ptx, const std::string &from, const std::string &to) {
  for (size_t at = 0; (at = ptx.find(from, at)) != std::string::npos; at += to.size())
    ptx.replace(at, from.size(), to);
  return ptx;
}

} // namespace

FormBuilder::FormBuilder(const pipeline::RecipeCompiler &compiler, const Assembler &assembler,
                         const protocol::CompileRequest &request, std::string entryName)
    : compiler_(compiler), assembler_(assembler), launch_(request.launch),
      architecture_(gpu::architectureOf(request.deviceArch)),
      device_(gpu::modelOfDevice(request.deviceArch, std::max(request.multiprocessors, 1U))),
      entryName_(std::move(entryName)) {
  BuiltForm plain{protocol::plainName, compiler.compile({})};
  if (plain.code.ptx.empty())
    fail("{}", plain.code.remark.text);
  assemble(plain);
  plain_ = &(built_[protocol::plainName] = std::move(plain));
}

const BuiltForm &FormBuilder::build(const pipeline::Recipe &recipe) {
  if (const auto known = built_.find(recipe.name()); known != built_.end())
    return known->second;
  BuiltForm form;
  try {
    form = recipe.cap() ? cap(recipe) : transform(recipe);
  } catch (const Error &error) {
    form = refused(recipe, {fmt::format("its compile has failed: {}", error.what()), "",
                            "report this, as it is a fault of Hone's"});
  }
  if (const auto refusal = form.isRefused() ? std::nullopt : refuseLaunch(form))
    form = refused(recipe, *refusal);
  return built_[recipe.name()] = std::move(form);
}

BuiltForm FormBuilder::transform(const pipeline::Recipe &recipe) const {
  BuiltForm form{recipe.name(), compiler_.compile(recipe)};
  if (form.code.ptx == plain_->code.ptx && form.code.plan.kernels.front().shape == protocol::LaunchShape())
    return refused(recipe, {"it changes nothing", "", "leave it out"});
  assemble(form);
  return form;
}

void FormBuilder::assemble(BuiltForm &form) const {
  std::string stem = form.recipe == protocol::plainName ? entryName_ : entryName_ + "_" + form.recipe;
  std::ranges::replace(stem, '+', '_');
  for (size_t i = 0; i < form.code.ptx.size(); ++i) {
    const std::string &part = form.code.plan.kernels[i].entryName;
    const std::string name = part.empty() ? stem : fmt::format("{}_{}", stem, part);
    form.kernels.push_back(assembler_.assemble(name, renamed(form.code.ptx[i], entryName_, name)));
  }
}

BuiltForm FormBuilder::cap(const pipeline::Recipe &recipe) {
  const BuiltForm &base = build({{recipe.steps.begin(), recipe.steps.end() - 1}});
  if (base.isRefused())
    return refused(recipe, base.code.remark);
  BuiltForm form{recipe.name(), base.code};
  protocol::Remark refusal{"fewer registers would reach no step in occupancy", "",
                           "launch smaller blocks, or use less shared memory"};
  for (size_t i = 0; i < base.kernels.size(); ++i)
    if (const std::optional<unsigned> registers = capFor(*recipe.cap(), blockOf(base, i))) {
      if (auto ptx = assembler_.capRegisters({entryName_, base.code.ptx[i]}, *registers))
        form.code.ptx[i] = std::move(*ptx);
      else
        refusal = {"the kernel has a limit on its registers already", "",
                   "do without launch bounds and -maxrregcount"};
    }
  if (form.code.ptx == base.code.ptx)
    return refused(recipe, refusal);
  assemble(form);
  // Only the machine code shows what ptxas has to recompute.
  const auto sizeOf = [](const BuiltForm &built) {
    double size = 0;
    for (const gpu::CodeAtDepth &depth : built.resources().code)
      size += depth.others;
    return std::max(size, 1.0);
  };
  form.code.work.allBlocks.load[model::Pipe::Issue] *= sizeOf(form) / sizeOf(base);
  return form;
}

/// The step's parameter counts steps in occupancy. Without one, it takes as many as the best split has
/// gained.
std::optional<unsigned> FormBuilder::capFor(const pipeline::RecipeStep &step,
                                            const gpu::BlockResources &block) {
  const unsigned steps = step.parameter.empty() ? 0 : std::stoul(step.parameter);
  const unsigned blocks = step.parameter.empty() ? blocksOfBestSplit() : 0;
  gpu::BlockResources capped = block;
  for (unsigned taken = 0; taken < steps || gpu::residentBlocks(architecture_, capped) < blocks; ++taken) {
    const std::optional<unsigned> fewer = gpu::nextRegisterStep(architecture_, capped);
    if (!fewer)
      return std::nullopt;
    capped.registers = *fewer;
  }
  return capped.registers < block.registers ? std::optional(capped.registers) : std::nullopt;
}

unsigned FormBuilder::blocksOfBestSplit() {
  unsigned most = 0;
  for (const pipeline::Recipe &recipe : pipeline::Recipe::proposedFor(pipeline::Goal::Occupancy))
    if (!recipe.cap() && !build(recipe).isRefused())
      most = std::max(most, residentBlocks(build(recipe)));
  return most;
}

std::optional<protocol::Remark> FormBuilder::refuseLaunch(const BuiltForm &form) const {
  const std::string &line = form.code.remark.line;
  for (size_t i = 0; i < form.kernels.size(); ++i) {
    const gpu::KernelResources &resources = form.kernels[i].resources;
    if (resources.stackBytes > std::max(freeStackBytes, plain_->resources().stackBytes))
      return protocol::Remark{fmt::format("it would need {} bytes of stack", resources.stackBytes), line,
                              "use smaller local arrays"};
    if (gpu::residentBlocks(architecture_, blockOf(form, i)) == 0)
      return protocol::Remark{fmt::format("a block would not fit with {} registers", resources.registers),
                              line, "launch smaller blocks"};
  }
  return std::nullopt;
}

protocol::Form FormBuilder::pack(const BuiltForm &form) const {
  protocol::Form packed{form.recipe, form.code.plan};
  for (size_t i = 0; i < form.kernels.size(); ++i) {
    protocol::PlannedKernel &planned = packed.plan.kernels[i];
    planned.entryName = form.kernels[i].entryName;
    planned.fatbin = assembler_.pack(form.kernels[i]);
    planned.registers = form.kernels[i].resources.registers;
  }
  return packed;
}

pipeline::Forecast FormBuilder::forecast(const pipeline::Recipe &recipe) const {
  pipeline::Forecast forecast = compiler_.forecast(recipe);
  const gpu::BlockResources block = blockOf(*plain_);
  forecast.profile.registers += block.registers;
  forecast.profile.sharedBytes += block.sharedBytes;
  forecast.profile.code = plain_->resources().code;
  return forecast;
}

std::optional<model::Demands> FormBuilder::demandsOf(const model::Profile &profile) const {
  constexpr unsigned mostRegisters = 255;
  if (profile.registers > mostRegisters || profile.residentBlocksOn(device_) == 0)
    return std::nullopt;
  return model::demandsOf(device_, profile);
}

model::Demands FormBuilder::demandsOf(const BuiltForm &form) const {
  const gpu::BlockResources block = blockOf(form);
  return model::demandsOf(
      device_,
      {.work = form.code.work,
       .blocks = launch_.evaluate(form.code.plan.kernels.front().shape.blocks()).value_or(form.code.blocks),
       .threads = block.threads,
       .sharedBytes = block.sharedBytes,
       .registers = block.registers,
       .code = form.resources().code});
}

gpu::BlockResources FormBuilder::blockOf(const BuiltForm &form, size_t kernel) const {
  const protocol::LaunchShape &shape = form.code.plan.kernels[kernel].shape;
  const gpu::KernelResources &resources = form.kernels[kernel].resources;
  return {static_cast<unsigned>(launch_.evaluate(shape.blockThreads()).value_or(1)), resources.registers,
          resources.sharedBytes + launch_.evaluate(shape.sharedBytes).value_or(0)};
}

unsigned FormBuilder::residentBlocks(const BuiltForm &form) const {
  return gpu::residentBlocks(architecture_, blockOf(form));
}

double FormBuilder::roomOnDevice() const {
  const protocol::LaunchShape shape;
  return 1.0 * device_.multiprocessors * architecture_.capacity.threads /
         static_cast<double>(launch_.evaluate(shape.blocks() * shape.blockThreads()).value_or(1));
}

bool FormBuilder::hasHighRegisterPressure(const BuiltForm &form) const {
  return gpu::isLimitedByRegisters(architecture_, blockOf(form), form.resources().stackBytes);
}

unsigned FormBuilder::blocksWithSpills() const {
  gpu::BlockResources block = blockOf(*plain_);
  if (plain_->resources().spillBytes == 0)
    block.registers = gpu::nextRegisterStep(architecture_, block).value_or(block.registers);
  return gpu::residentBlocks(architecture_, block);
}

bool FormBuilder::gainsOccupancy(const BuiltForm &form) const {
  return residentThreads(form) > residentThreads(*plain_) ||
         form.resources().stackBytes < plain_->resources().stackBytes;
}

} // namespace hone::jit
