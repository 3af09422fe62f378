#include "emulator/frontend/kernel_builder.h"

#include "emulator/check/check_plan.h"
#include "emulator/frontend/routine_builder.h"
#include "support/arithmetic.h"
#include "support/error.h"

namespace hone::emulator {
namespace {

using ptx::Space;

constexpr uint32_t mostSharedBytes = 1 << 20, mostParameterBytes = 1 << 15;

/// Places variables one after another.
class Layout {
public:
  /// Offsets count from the address `origin`.
  explicit Layout(uint32_t origin = 0) : origin_(origin) {}

  StackObject place(const ptx::Variable &variable, uint64_t minAlignment = 1) {
    const uint64_t offset = alignedEnd(std::max(variable.alignment, minAlignment));
    size_ = offset + variable.size;
    if (size_ > INT32_MAX)
      fail("{} does not fit in its state space", variable.name);
    return {static_cast<uint32_t>(offset), static_cast<uint32_t>(variable.size)};
  }
  uint32_t size() const { return size_; }
  uint64_t alignedEnd(uint64_t alignment) const { return roundUp(origin_ + size_, alignment) - origin_; }

private:
  uint32_t origin_;
  uint64_t size_ = 0;
};

class KernelBuilder {
public:
  KernelBuilder(Program &program, unsigned arch)
      : program_(program),
        linkage_{.resolve = std::bind_front(&Program::resolve, &program), .kernel = *kernel_},
        shared_(Origins(arch)[Space::Shared]) {
    kernel_->arch = arch;
    kernel_->origins = Origins(arch);
  }

  std::unique_ptr<Kernel> build(const Symbol &entry, bool checked) {
    if (checked)
      kernel_->observers = std::make_unique<CheckPlan>();
    kernel_->constantBank = program_.constantBank();
    kernel_->entry = &reach(entry);
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
    for (size_t next = 0; next < routines_.size(); ++next) {
      placeOwnVariables(*routines_[next]);
      followReferences(*routines_[next]);
    }
    placeDynamicShared();
    if (kernel_->dynamicSharedOffset > mostSharedBytes || kernel_->parameterBytes > mostParameterBytes)
      fail("{} has more shared memory or parameters than any device allows", entry.function->name);
    for (PtxRoutine *routine : routines_)
      decodeRoutine(*routine, linkage_);
    return std::move(kernel_);
  }

private:
  Routine &reach(const Symbol &symbol) {
    std::unique_ptr<Routine> &entry = kernel_->routines[symbol.address];
    if (!entry) {
      auto routine = std::make_unique<PtxRoutine>(*symbol.module, *symbol.function);
      routines_.push_back(routine.get());
      entry = std::move(routine);
    }
    return *entry;
  }

  void placeShared(const ptx::Variable &variable) {
    if (variable.size == 0)
      dynamicShared_.insert(&variable);
    else if (!linkage_.placements.contains(&variable))
      linkage_.placements[&variable] = {Space::Shared, shared_.place(variable)};
  }

  /// A device function's parameters, and those that a caller fills, live on the stack like its local
  /// variables.
  void placeOwnVariables(PtxRoutine &routine) {
    const ptx::Function &function = *routine.function;
    Layout stack, launchParameters;
    for (size_t index = 0; index < routine.body.variables.size(); ++index) {
      const ptx::Variable &variable = routine.body.variables[index];
      const bool isParameter = index < function.parameters.size();
      if (isParameter && function.isKernel) {
        kernel_->parameters.push_back(launchParameters.place(variable));
        kernel_->parameterBytes = launchParameters.size();
        linkage_.placements[&variable] = {Space::Param, kernel_->parameters.back()};
      } else if (variable.space == Space::Shared) {
        placeShared(variable);
      } else if (variable.space == Space::Local || variable.space == Space::Param) {
        const StackObject object = stack.place(variable, sizeof(uint32_t));
        linkage_.placements[&variable] = {Space::Local, object};
        if (index < function.parameters.size() + function.results.size())
          (isParameter ? routine.parameters : routine.results).push_back(object);
      }
    }
    routine.stackBytes = stack.size();
  }

  void followReferences(const PtxRoutine &routine) {
    for (const ptx::Instruction &instruction : routine.body.instructions)
      for (const ptx::Operand &operand : instruction.operands) {
        kernel_->usesWarpgroups |= instruction.opcode == Opcode::Wgmma;
        const bool inCall = instruction.opcode == Opcode::Call;
        if (inCall && operand.kind == ptx::Operand::Kind::Register)
          for (const Symbol *callee : program_.addressTakenFunctions())
            reach(*callee);
        operand.visit([&](const ptx::Operand &part) {
          usesReservedShared_ |= part.name.starts_with("%reserved_smem_offset");
          const Symbol *symbol = part.kind == ptx::Operand::Kind::Symbol
                                     ? program_.resolve(*routine.module, part.name)
                                     : nullptr;
          if (symbol && symbol->function && !symbol->function->isKernel && inCall)
            reach(*symbol);
          else if (symbol && symbol->variable && symbol->variable->space == Space::Shared)
            placeShared(*symbol->variable);
        });
      }
  }

  void placeDynamicShared() {
    uint64_t alignment = 16;
    for (const ptx::Variable *variable : dynamicShared_)
      alignment = std::max(alignment, variable->alignment);
    kernel_->staticSharedBytes = shared_.size();
    if (usesReservedShared_) {
      constexpr uint32_t reservedBytes = 1024;
      linkage_.reservedSharedOffset = shared_.place({.size = reservedBytes, .alignment = 16}).offset;
    }
    kernel_->fixedSharedBytes = shared_.size();
    kernel_->dynamicSharedOffset = shared_.alignedEnd(alignment);
    for (const ptx::Variable *variable : dynamicShared_)
      linkage_.placements[variable] = {Space::Shared, {kernel_->dynamicSharedOffset, 0}};
  }

  Program &program_;
  std::unique_ptr<Kernel> kernel_ = std::make_unique<Kernel>();
  KernelLinkage linkage_;
  std::vector<PtxRoutine *> routines_;
  Layout shared_;
  bool usesReservedShared_ = false;
  std::set<const ptx::Variable *> dynamicShared_;
};

} // namespace

std::unique_ptr<Kernel> buildKernel(Program &program, const Symbol &entry, unsigned arch, bool checked) {
  return KernelBuilder(program, arch).build(entry, checked);
}

} // namespace hone::emulator
