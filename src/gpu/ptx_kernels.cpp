#include "gpu/ptx_kernels.h"

#include <algorithm>
#include <array>

namespace hone::gpu {

std::vector<PtxKernel> unboundedKernels(std::string_view ptx) {
  constexpr std::string_view entry = ".entry ", end = "// -- End function";
  constexpr size_t none = std::string_view::npos;
  std::vector<PtxKernel> kernels;
  if (ptx.find("setmaxnreg") != none)
    return kernels;
  for (size_t at = ptx.find(entry); at != none; at = ptx.find(entry, at + 1)) {
    const size_t start = ptx.rfind('\n', at) + 1, open = ptx.find("\n{", at), name = at + entry.size();
    // Inline PTX may have braces at the start of a line too.
    const size_t last = ptx.find(end, open), close = ptx.find("\n}", last == none ? open : last);
    const std::string_view heading = ptx.substr(start, open - start);
    const auto has = [&](const char *text) { return heading.find(text) != none; };
    // A declaration ends in a semicolon.
    if (close != none &&
        std::ranges::none_of(std::array{";", ".maxntid", ".reqntid", ".minnctapersm", ".maxnreg"}, has))
      kernels.push_back(
          {ptx.substr(name, ptx.find('(', name) - name), heading, ptx.substr(open, close + 2 - open)});
  }
  return kernels;
}

std::string editKernels(std::string_view ptx, const std::function<KernelEdit(const PtxKernel &)> &edit) {
  std::string edited;
  const char *copied = ptx.begin();
  const auto insert = [&](const char *place, const std::string &lines) {
    edited.append(copied, place).append(lines.empty() ? "" : "\n" + lines);
    copied = place;
  };
  for (const PtxKernel &kernel : unboundedKernels(ptx)) {
    const auto [directive, sibling] = edit(kernel);
    insert(kernel.heading.end(), directive);
    insert(kernel.body.end(), sibling);
  }
  return edited.append(copied, ptx.end());
}

} // namespace hone::gpu
