#pragma once

#include "compiler/pipeline/variant_pipeline.h"
#include "gpu/cubin_reader.h"
#include "gpu/toolkit.h"

#include <optional>

namespace hone::jit {

struct AssembledPart {
  pipeline::PartCode code;
  std::string cubin;
  std::string messages;
  gpu::KernelResources resources;
};

/// No multiprocessor holds more warps for fewer.
constexpr unsigned leastRegisters = 32;

/// Throws an Error if launching the part could make CUDA reserve more stack than it does for `plain`.
void checkStack(const AssembledPart &part, const AssembledPart &plain);

/// Makes machine code for the device that has asked, with the program's options for ptxas.
class PartAssembler {
public:
  PartAssembler(const protocol::DeviceOptions &options, const protocol::VariantRequest &request);

  AssembledPart assemble(pipeline::PartCode code) const;
  /// Nothing if the program has set limits of its own.
  std::optional<AssembledPart> assembleCapped(const pipeline::PartCode &code, unsigned registers) const;
  /// It also leaves the part in HONE_DUMP_DIR.
  protocol::Part pack(const AssembledPart &part) const;

private:
  const protocol::DeviceOptions &options_;
  const protocol::KernelSummary &kernel_;
  const gpu::Toolkit toolkit_;
  std::string arch_;
  std::vector<std::string> ptxasOptions_;
};

} // namespace hone::jit
