#include "driver/queries.h"

#include "driver/architectures.h"
#include "driver/build.h"
#include "driver/options/option_table.h"
#include "support/text_table.h"

#include <fmt/ranges.h>
#include <llvm/Config/llvm-config.h>

namespace hone::driver {
namespace {

std::string spelling(const Option &option) {
  std::string text = fmt::format("--{}", option.longName);
  if (!option.shortName.empty())
    text += fmt::format(", -{}", option.shortName);
  return option.value.empty() ? text : fmt::format("{} {}", text, option.value);
}

std::string help() {
  std::string text =
      "Usage: honecc [options] FILE...\n\nCompiles and links CUDA, C++ and C, with nvcc's options.\n";
  for (const OptionGroup &group : optionGroups()) {
    text += fmt::format("\n{}:\n", group.title);
    for (const Option &option : group.options)
      text += fmt::format("  {}\n      {}\n", spelling(option), option.help);
  }
  return text;
}

std::string withUnderscoresEscaped(std::string_view text) {
  std::string result;
  for (const char c : text)
    result += c == '_' ? "\\_" : std::string{c};
  return result;
}

std::string optionReference() {
  std::string text;
  for (const OptionGroup &group : optionGroups()) {
    TextTable table({{"Option", TextTable::Align::Left}, {"Meaning", TextTable::Align::Left}});
    for (const Option &option : group.options)
      table.addRow({fmt::format("`{}`", spelling(option)), withUnderscoresEscaped(option.help)});
    text += fmt::format("\n### {}\n\n{}", group.title, table.markdown());
  }
  return text;
}

/// The text of --version. Build systems look for nvcc's words, and Meson takes the version from after the
/// last capital V.
std::string version() {
  const ToolkitVersion cuda = ToolkitVersion::of(gpu::Toolkit::find());
  return fmt::format("honecc: Hone {0}, on Clang {1}\n"
                     "compatible with nvcc: NVIDIA (R) Cuda compiler driver\n"
                     "Cuda compilation tools, release {2}.{3}, V{2}.{3}.{4}\n",
                     HONE_VERSION, LLVM_VERSION_STRING, cuda.major, cuda.minor, cuda.build);
}

} // namespace

std::string answer(Query query) {
  switch (query) {
  case Query::OptionReference:
    return optionReference();
  case Query::Version:
    return version();
  case Query::VirtualArchitectures:
    return fmt::format("compute_{}\n", fmt::join(knownCapabilities(), "\ncompute_"));
  case Query::RealArchitectures:
    return fmt::format("sm_{}\n", fmt::join(knownCapabilities(), "\nsm_"));
  case Query::BothArchitectures: {
    std::string text;
    for (const unsigned capability : knownCapabilities())
      text += fmt::format("arch=compute_{0},code=sm_{0}\n", capability);
    return text;
  }
  default:
    return help();
  }
}

} // namespace hone::driver
