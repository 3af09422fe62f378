#include "jit/machine_code.h"

#include "support/error.h"

#include <llvm/Object/ELF.h>

using namespace llvm;

namespace hone::jit {
namespace {

template <class Value> Value valueOf(Expected<Value> expected) {
  if (!expected)
    fail("cannot read ptxas's output: {}", toString(expected.takeError()));
  return std::move(*expected);
}

std::vector<ArrayRef<uint8_t>> codeSectionsOf(StringRef cubin) {
  const auto file = valueOf(object::ELF64LEFile::create(cubin));
  std::vector<ArrayRef<uint8_t>> sections;
  for (const auto &section : valueOf(file.sections()))
    if (section.sh_flags & ELF::SHF_EXECINSTR)
      sections.push_back(valueOf(file.getSectionContents(section)));
  return sections;
}

} // namespace

bool haveSameMachineCode(const AssembledPart &first, const AssembledPart &second) {
  return first.resources.registers == second.resources.registers &&
         codeSectionsOf(first.cubin) == codeSectionsOf(second.cubin);
}

} // namespace hone::jit
