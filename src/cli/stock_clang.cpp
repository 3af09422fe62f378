#include "cli/stock_clang.h"

#include "driver/options/written_arguments.h"
#include "support/text.h"

#include <fmt/format.h>
#include <regex>

namespace hone::cli {
namespace {

/// What Clang is given for one of nvcc's options.
struct Counterpart {
  std::string_view longName;
  /// Clang's words, with spaces between them; "{}" stands for each item of the option's value.
  std::string_view words{};
  /// If not empty, the option's other values need no words.
  std::string_view onlyForValue{};
};

constexpr Counterpart counterparts[] = {
    {"compiler-options", "{}"},
    {"ptxas-options", "-Xcuda-ptxas {}"},
    {"linker-options", "-Xlinker {}"},
    {"maxrregcount", "-Xcuda-ptxas --maxrregcount={}"},
    {"optimize", "-O{}"},
    {"debug", "-g"},
    {"std", "-std={}"},
    {"system-include", "-isystem {}"},
    {"pre-include", "-include {}"},
    {"include-path", "-I{}"},
    {"define-macro", "-D{}"},
    {"undefine-macro", "-U{}"},
    {"library-path", "-L{}"},
    {"library", "-l{}"},
    {"use_fast_math", "-ffast-math"},
    {"fmad", "-ffp-contract=off", "false"},
    {"ftz", "-fgpu-flush-denormals-to-zero", "true"},
    {"relocatable-device-code", "-fgpu-rdc --offload-new-driver", "true"},
    {"generate-line-info", "-gline-tables-only"},
    {"x"},
    {"output-file"},
    {"cudart"},
    {"compiler-bindir"},
    {"Werror"},
    {"cudafe-options"},
    {"diag-suppress"},
    {"extended-lambda"},
    {"expt-extended-lambda"},
    {"expt-relaxed-constexpr"},
};

Words translate(const driver::WrittenArgument &argument, const Counterpart &counterpart) {
  Words words;
  for (const std::string &item : argument.items())
    for (const std::string &value : argument.option->isForShell() ? split(item, ' ') : Words{item})
      if (counterpart.onlyForValue.empty() || counterpart.onlyForValue == value)
        for (const std::string &word : split(counterpart.words, ' '))
          words.push_back(fmt::format(fmt::runtime(word), value));
  return words;
}

Words translate(const driver::WrittenArgument &argument) {
  if (const std::string &file = argument.words[0];
      argument.isFile() && (file.ends_with(".c") || file.ends_with(".CU")))
    return {"-x", file.ends_with(".c") ? "c" : "cuda", file, "-x", "none"};
  if (driver::choosesArchitecture(argument)) {
    static const std::regex number("_([0-9]+[af]?)");
    const std::string value = argument.value.value_or("");
    std::smatch match;
    return {"--offload-arch=" + (std::regex_search(value, match, number) ? "sm_" + match.str(1) : value)};
  }
  for (const Counterpart &counterpart : counterparts)
    if (argument.is(counterpart.longName))
      return translate(argument, counterpart);
  if (argument.option && argument.option->support == driver::Option::Support::Harmless)
    return {};
  return {argument.words.begin(), argument.words.end()};
}

} // namespace

Words stockClangCommand(const Words &nvccArguments, const gpu::Toolkit &toolkit) {
  Words command = {HONE_CLANG,
                   "--cuda-path=" + toolkit.root.string(),
                   "-Wno-unknown-cuda-version",
                   "--cuda-include-ptx=all",
                   "-isystem",
                   toolkit.includeFolder() / "cccl",
                   "-isystem",
                   toolkit.includeFolder()};
  for (const driver::WrittenArgument &argument : driver::argumentsIn(nvccArguments))
    driver::append(command, translate(argument));
  // nvcc optimises device code whatever -O says.
  command.insert(command.end(),
                 {"-Xarch_device", "-O3", "-L" + toolkit.libraryFolder().string(), "-lcudart"});
  return command;
}

} // namespace hone::cli
