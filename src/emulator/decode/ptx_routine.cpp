#include "emulator/decode/ptx_routine.h"

#include <fmt/format.h>

namespace hone::emulator {
namespace {

/// The innermost place in the function's own file, which is the one that its author knows.
const ptx::SourceLocation &callerOf(const ptx::Body &body, const ptx::SourceLocation &source) {
  const ptx::SourceLocation *own = &source;
  for (const ptx::SourceLocation *next = own; next->caller;) {
    next = &body.callers[*next->caller];
    own = next->file != own->file ? next : own;
  }
  return *own;
}

/// Where the PTX does not tell callers, the last line of the function's own file before the instruction.
const ptx::SourceLocation &neighbourOf(const ptx::Body &body, const ptx::Instruction &instruction) {
  const ptx::SourceLocation *own = nullptr;
  for (const ptx::Instruction &earlier : std::span(body.instructions.data(), &instruction + 1))
    if (earlier.source.line != 0 && (!own || earlier.source.file == own->file))
      own = &earlier.source;
  return own ? *own : instruction.source;
}

} // namespace

PtxRoutine::PtxRoutine(const ptx::Module &module, const ptx::Function &function)
    : module(&module), function(&function), body(ptx::parseBody(function)) {
  name = function.name;
  isKernel = function.isKernel;
}

std::string PtxRoutine::describeLine(unsigned index) const {
  const ptx::Instruction &instruction = body.instructions[index];
  const auto describe = [&](const ptx::SourceLocation &source) {
    const auto file = module->sourceFiles.find(source.file);
    return source.line != 0 && file != module->sourceFiles.end()
               ? fmt::format("{}:{}", file->second, source.line)
               : fmt::format("PTX line {}", instruction.ptxLine);
  };
  const bool isExact = !body.callers.empty();
  const ptx::SourceLocation &own =
      isExact ? callerOf(body, instruction.source) : neighbourOf(body, instruction);
  std::string inner = describe(instruction.source);
  if (own.file == instruction.source.file)
    return inner;
  return fmt::format("{}{} (in {})", describe(own), isExact ? "" : " or just after",
                     inner.substr(inner.rfind('/') + 1));
}

} // namespace hone::emulator
