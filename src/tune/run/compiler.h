#pragma once

#include "gpu/assembler.h"
#include "gpu/cubin_reader.h"
#include "ptx/module.h"
#include "tune/spec/spec.h"

namespace hone::tune {

struct KernelCode {
  std::string ptx;
  /// The kernel's symbol.
  std::string entry;
  /// The symbol of each argument that is copied to a variable.
  std::map<const Argument *, std::string> variables;
  double compileSeconds = 0;
};

struct MachineCode {
  std::string cubin;
  gpu::KernelResources resources;
};

/// Makes a spec's kernel for one architecture. `compile` and `assemble` are for workers, and throw a
/// Rejection.
class Compiler {
public:
  /// `program` takes nvcc's options; empty for honecc. `arch` is 90 for sm_90.
  Compiler(const Spec &spec, const std::string &program, unsigned arch);

  /// It changes with the compiler, the kernel's file and all that this includes.
  const std::string &identity() const { return identity_; }
  /// Whether the code could depend on a parameter: one that no file names leaves it as it is.
  bool isNamed(size_t parameter) const { return isNamed_[parameter]; }

  KernelCode compile(Configuration configuration) const;
  MachineCode assemble(const KernelCode &code) const;
  std::string pack(const KernelCode &code, const MachineCode &machineCode) const;

private:
  std::string sourceOf(Configuration configuration) const;
  std::string run(Configuration configuration, const char *goal) const;
  void readSources();

  const Spec &spec_;
  const gpu::Toolkit toolkit_ = gpu::Toolkit::find();
  std::filesystem::path program_;
  const std::string arch_;
  std::string identity_;
  std::vector<bool> isNamed_;
};

} // namespace hone::tune
