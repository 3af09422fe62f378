#include "jit/machine_code.h"

#include "gpu/elf_file.h"

namespace hone::jit {

bool haveSameMachineCode(const AssembledPart &first, const AssembledPart &second) {
  return first.resources.registers == second.resources.registers &&
         gpu::ElfFile(first.cubin).codeSections() == gpu::ElfFile(second.cubin).codeSections();
}

} // namespace hone::jit
