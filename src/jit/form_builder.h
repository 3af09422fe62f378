#pragma once

#include "compiler/pipeline/variant_compiler.h"
#include "gpu/occupancy.h"
#include "jit/assembler.h"

#include <map>

namespace hone::jit {

/// A recipe's result, in machine code.
struct BuiltForm {
  std::string recipe;
  /// Its remark says why there are no kernels, if so.
  pipeline::FormCode code;
  std::vector<AssembledKernel> kernels{};

  bool isRefused() const { return kernels.empty(); }
  /// The first kernel is the one that every thread runs.
  const gpu::KernelResources &resources() const { return kernels.front().resources; }
};

/// Takes recipes through the compiler and ptxas, each once, and rates them for the launch that has asked.
class FormBuilder {
public:
  /// Builds the plain form, and throws an Error if that fails.
  FormBuilder(const pipeline::RecipeCompiler &compiler, const Assembler &assembler,
              const protocol::CompileRequest &request, std::string entryName);

  const BuiltForm &plain() const { return *plain_; }
  /// It refuses a form that could not be launched, or that changes nothing.
  const BuiltForm &build(const pipeline::Recipe &recipe);
  protocol::Form pack(const BuiltForm &form) const;

  /// With the plain form's registers, shared memory and spills added.
  pipeline::Forecast forecast(const pipeline::Recipe &recipe) const;
  /// Nothing if no block would fit.
  std::optional<model::Demands> demandsOf(const model::Profile &profile) const;
  model::Demands demandsOf(const BuiltForm &form) const;

  /// What a block of one of its kernels takes.
  gpu::BlockResources blockOf(const BuiltForm &form, size_t kernel = 0) const;
  unsigned residentBlocks(const BuiltForm &form) const;
  unsigned residentThreads(const BuiltForm &form) const {
    return residentBlocks(form) * blockOf(form).threads;
  }
  /// How many times the threads of the launch that has asked the device could hold.
  double roomOnDevice() const;
  /// Whether fewer registers would let it hold more warps, or spill less.
  bool hasHighRegisterPressure(const BuiltForm &form) const;
  /// The blocks of the plain form if it spills, and else those of its next step in occupancy.
  unsigned blocksWithSpills() const;
  /// Whether it holds more warps than the plain form, or spills less.
  bool gainsOccupancy(const BuiltForm &form) const;

private:
  BuiltForm transform(const pipeline::Recipe &recipe) const;
  BuiltForm cap(const pipeline::Recipe &recipe);
  std::optional<unsigned> capFor(const pipeline::RecipeStep &step, const gpu::BlockResources &block);
  unsigned blocksOfBestSplit();
  void assemble(BuiltForm &form) const;
  std::optional<protocol::Remark> refuseLaunch(const BuiltForm &form) const;

  const pipeline::RecipeCompiler &compiler_;
  const Assembler &assembler_;
  const protocol::TypicalLaunch &launch_;
  const gpu::Architecture &architecture_;
  const gpu::Device device_;
  const std::string entryName_;
  std::map<std::string, BuiltForm> built_;
  const BuiltForm *plain_;
};

} // namespace hone::jit
