#include "jit/rival_forms.h"

#include "gpu/occupancy.h"
#include "support/error.h"

namespace hone::jit {
namespace {

using Split = pipeline::VariantCompiler::Split;

constexpr std::pair<Split, const char *> splits[] = {{Split::Branch, protocol::forms::branch},
                                                     {Split::BranchByList, protocol::forms::list},
                                                     {Split::Loops, protocol::forms::loops}};

class Proposer {
public:
  Proposer(const PartAssembler &assembler, const protocol::VariantRequest &request,
           const AssembledPart &plain)
      : assembler_(assembler), architecture_(gpu::architectureOf(request.deviceArch)),
        threads_(request.blockThreads), plain_(plain) {}

  bool isHungry() const {
    return plain_.resources.registers > leastRegisters &&
           (blocksAt(leastRegisters) > blocksAt(plain_.resources.registers) || plain_.resources.stackBytes);
  }

  /// Throws an Error that says why not.
  protocol::Form split(const char *name, const pipeline::FormCode &code) {
    const AssembledPart first = assembler_.assemble(code.parts.front());
    if (blocksAt(first.resources.registers) <= blocksAt(plain_.resources.registers) &&
        first.resources.stackBytes >= plain_.resources.stackBytes)
      fail("{} registers for {} would reach no step in occupancy", first.resources.registers,
           plain_.resources.registers);
    protocol::Form form{name, {pack(first)}, code.recordBytes};
    if (code.parts.size() > 1)
      form.parts.push_back(pack(assembler_.assemble(code.parts.back())));
    form.registers = first.resources.registers;
    fewestRegisters_ = std::min(fewestRegisters_, first.resources.registers);
    return form;
  }

  /// The whole kernel at the occupancy of the best split, which is as good if the spills lie in the rare arm.
  protocol::Form cap(const pipeline::FormCode &code) const {
    unsigned registers = plain_.resources.registers;
    while (blocksAt(registers) < blocksAt(std::max(fewestRegisters_, leastRegisters)))
      registers = gpu::nextRegisterStep(architecture_, {threads_, registers}).value();
    const auto part = registers < plain_.resources.registers
                          ? assembler_.assembleCapped(code.parts.front(), registers)
                          : std::nullopt;
    if (!part)
      fail("the kernel has a limit on its registers already");
    return {.name = protocol::forms::capped, .parts = {pack(*part)}, .registers = part->resources.registers};
  }

private:
  unsigned blocksAt(unsigned registers) const {
    return gpu::residentBlocks(architecture_, {threads_, registers});
  }

  protocol::Part pack(const AssembledPart &part) const {
    checkStack(part, plain_);
    return assembler_.pack(part);
  }

  const PartAssembler &assembler_;
  const gpu::Architecture &architecture_;
  const unsigned threads_;
  const AssembledPart &plain_;
  unsigned fewestRegisters_ = UINT32_MAX;
};

} // namespace

void proposeForms(const pipeline::VariantCompiler &compiler, const PartAssembler &assembler,
                  const protocol::VariantRequest &request, const AssembledPart &plain,
                  protocol::Variant &variant) {
  Proposer proposer(assembler, request, plain);
  if (!proposer.isHungry())
    return;
  const auto attempt = [&](const char *name, Split split, auto make) {
    protocol::Remark outcome;
    try {
      const pipeline::FormCode code = compiler.compile(split, variant.entryName + "_" + name);
      outcome = code.remark;
      if (!code.parts.empty()) {
        const protocol::Form &form = variant.forms.emplace_back(make(code));
        outcome.text = fmt::format("{} registers for {}", form.registers, plain.resources.registers);
      }
    } catch (const Error &error) {
      outcome = {error.what(), outcome.line, "need fewer registers in the rest, or launch smaller blocks"};
    }
    if (outcome.isRefusal())
      variant.notes.push_back(fmt::format("no form '{}': {}", name, outcome.text));
    if (split != Split::None)
      variant.splits.emplace_back(name, outcome);
  };
  for (const auto &[split, name] : splits)
    attempt(name, split, [&](const pipeline::FormCode &code) { return proposer.split(name, code); });
  if (!variant.forms.empty())
    attempt(protocol::forms::capped, Split::None,
            [&](const pipeline::FormCode &code) { return proposer.cap(code); });
}

} // namespace hone::jit
