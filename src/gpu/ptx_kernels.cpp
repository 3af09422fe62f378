#include "gpu/ptx_kernels.h"

#include "support/error.h"

namespace hone::gpu {

std::vector<ptx::KernelText> unboundedKernels(std::string_view ptx) {
  try {
    if (ptx::hasInstruction(ptx, ptx::Opcode::SetMaxNReg))
      return {};
    std::vector<ptx::KernelText> kernels = ptx::findKernels(ptx);
    std::erase_if(kernels, std::mem_fn(&ptx::KernelText::isBounded));
    return kernels;
  } catch (const Error &) {
    return {};
  }
}

std::string editKernels(std::string_view ptx,
                        const std::function<KernelEdit(const ptx::KernelText &)> &edit) {
  std::string edited;
  const char *copied = ptx.begin();
  const auto insert = [&](const char *place, const std::string &lines) {
    edited.append(copied, place).append(lines.empty() ? "" : "\n" + lines);
    copied = place;
  };
  for (const ptx::KernelText &kernel : unboundedKernels(ptx)) {
    const auto [directive, sibling] = edit(kernel);
    insert(kernel.heading.end(), directive);
    insert(kernel.body.end(), sibling);
  }
  return edited.append(copied, ptx.end());
}

} // namespace hone::gpu
