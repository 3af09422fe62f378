#include "cli/stock_clang.h"

#include "support/options.h"
#include "support/text.h"

#include <regex>

namespace hone::cli {
namespace {

struct Counterpart {
  /// nvcc's names, with spaces between them.
  std::string_view names;
  /// Clang's words, likewise; "{}" stands for each item of the option's value.
  std::string_view words;
  bool hasValue = false;
};

constexpr Counterpart counterparts[] = {
    {"-Xcompiler --compiler-options", "{}", true},
    {"-Xptxas --ptxas-options", "-Xcuda-ptxas {}", true},
    {"-Xlinker --linker-options", "-Xlinker {}", true},
    {"-maxrregcount --maxrregcount", "-Xcuda-ptxas --maxrregcount={}", true},
    {"-std --std", "-std={}", true},
    {"-isystem --system-include", "-isystem {}", true},
    {"-include --pre-include", "-include {}", true},
    {"-I --include-path", "-I{}", true},
    {"-D --define-macro", "-D{}", true},
    {"-U --undefine-macro", "-U{}", true},
    {"-L --library-path", "-L{}", true},
    {"-l --library", "-l{}", true},
    {"-x --x -o --output-file -cudart --cudart -ccbin --compiler-bindir -Werror --Werror -Xcudafe "
     "-diag-suppress "
     "--diag-suppress -t --threads",
     "", true},
    {"-use_fast_math --use_fast_math", "-ffast-math"},
    {"-fmad=false --fmad=false", "-ffp-contract=off"},
    {"-ftz=true --ftz=true", "-fgpu-flush-denormals-to-zero"},
    {"-rdc=true --relocatable-device-code=true", "-fgpu-rdc --offload-new-driver"},
    {"-lineinfo --generate-line-info", "-gline-tables-only"},
    {"-extended-lambda --extended-lambda -expt-extended-lambda --expt-extended-lambda "
     "-expt-relaxed-constexpr "
     "--expt-relaxed-constexpr -Wno-deprecated-gpu-targets -fmad=true --fmad=true -ftz=false --ftz=false "
     "-rdc=false",
     ""},
};

bool takeCounterpart(std::span<const std::string> &words, const Counterpart &counterpart, Words &command) {
  for (const std::string &name : split(counterpart.names, ' ')) {
    std::string value = "unused";
    if (counterpart.hasValue ? !takeOption(words, name, value) : words[0] != name)
      continue;
    words = words.subspan(counterpart.hasValue ? 0 : 1);
    for (const std::string &item : split(value, ','))
      for (const std::string &word : split(counterpart.words, ' '))
        command.push_back(fmt::format(fmt::runtime(word), item));
    return true;
  }
  return false;
}

bool takeArchitecture(std::span<const std::string> &words, Words &command) {
  std::string value;
  for (const char *name :
       {"-arch", "--gpu-architecture", "-code", "--gpu-code", "-gencode", "--generate-code"})
    if (takeOption(words, name, value)) {
      static const std::regex number("_([0-9]+[af]?)");
      std::smatch match;
      command.push_back("--offload-arch=" +
                        (std::regex_search(value, match, number) ? "sm_" + match.str(1) : value));
      return true;
    }
  return false;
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
  for (std::span<const std::string> words = nvccArguments; !words.empty();) {
    const auto takes = [&](const Counterpart &counterpart) {
      return takeCounterpart(words, counterpart, command);
    };
    if (takeArchitecture(words, command) || std::ranges::any_of(counterparts, takes))
      continue;
    if (words[0].ends_with(".c") || words[0].ends_with(".CU"))
      command.insert(command.end(), {"-x", words[0].ends_with(".c") ? "c" : "cuda", words[0], "-x", "none"});
    else
      command.push_back(words[0]);
    words = words.subspan(1);
  }
  // nvcc optimises device code whatever -O says.
  command.insert(command.end(),
                 {"-Xarch_device", "-O3", "-L" + toolkit.libraryFolder().string(), "-lcudart"});
  return command;
}

} // namespace hone::cli
