#pragma once

#include "gpu/cubin_reader.h"
#include "gpu/toolkit.h"
#include "protocol/messages.h"

namespace hone::jit {

struct AssembledKernel {
  std::string entryName;
  std::string ptx;
  std::string cubin{};
  /// What ptxas printed.
  std::string messages{};
  gpu::KernelResources resources{};
  /// The cubin's instructions, which do not depend on the kernel's name.
  std::string machineCode{};
};

class Assembler {
public:
  virtual ~Assembler() = default;
  /// Throws an Error if ptxas refuses it.
  virtual AssembledKernel assemble(const std::string &entryName, std::string ptx) const = 0;
  /// The same PTX with a limit on the kernel's registers. Nothing if the program has set limits of its own.
  virtual std::optional<std::string> capRegisters(const AssembledKernel &kernel,
                                                  unsigned registers) const = 0;
  /// Makes its fatbin.
  virtual std::string pack(const AssembledKernel &kernel) const = 0;
};

/// Makes machine code for the device that has asked, with the program's options for ptxas. What it packs, it
/// also leaves in HONE_DUMP_DIR.
class ToolkitAssembler final : public Assembler {
public:
  ToolkitAssembler(const protocol::DeviceOptions &options, const protocol::CompileRequest &request);

  AssembledKernel assemble(const std::string &entryName, std::string ptx) const override;
  std::optional<std::string> capRegisters(const AssembledKernel &kernel, unsigned registers) const override;
  std::string pack(const AssembledKernel &kernel) const override;

private:
  const protocol::DeviceOptions &options_;
  const protocol::KernelSummary &kernel_;
  const gpu::Toolkit toolkit_;
  std::string arch_;
  std::vector<std::string> ptxasOptions_;
};

} // namespace hone::jit
