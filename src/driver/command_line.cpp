#include "driver/command_line.h"

#include "driver/option_actions.h"
#include "driver/words.h"
#include "support/environment.h"
#include "support/error.h"
#include "support/files.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Error.h>

namespace hone::driver {
namespace {

using llvm::StringRef;

struct Match {
  const Option *option;
  std::optional<std::string> value;
};

const Option *findOption(StringRef name) {
  const bool isLong = name.consume_front("--");
  if ((!isLong && !name.consume_front("-")) || name.empty())
    return nullptr;
  for (const OptionGroup &group : optionGroups())
    for (const Option &option : group.options)
      if (name == StringRef(isLong ? option.longName : option.shortName))
        return &option;
  return nullptr;
}

std::optional<Match> matchOption(StringRef word) {
  const auto [name, value] = word.split('=');
  if (const Option *option = findOption(name))
    return Match{option, name == word ? std::nullopt : std::optional(value.str())};
  // A one-letter option may touch its value, but -march and -traditional are the host compiler's.
  if (word.size() > 2 &&
      (StringRef("DUILlOox").contains(word[1]) || (word[1] == 't' && llvm::isDigit(word[2]))))
    return Match{findOption(word.take_front(2)), word.drop_front(2).str()};
  return std::nullopt;
}

void checkValue(const Option &option, StringRef name, StringRef value) {
  const StringRef form = option.value;
  if (form.starts_with("NUMBER") && !option.isList() && !llvm::all_of(value, llvm::isDigit))
    fail("{} needs a number, not '{}'", name.str(), value.str());
  const bool isChoice = !llvm::isUpper(form.front());
  if (isChoice && !llvm::is_contained(llvm::split(form, '|'), value))
    fail("{} does not take '{}'; use {}", name.str(), value.str(), option.value);
}

Arguments itemsOf(const Option &option, const std::string &value) {
  if (!option.isList())
    return {value};
  if (!option.value.starts_with("FILE") && !option.value.starts_with("FOLDER"))
    return splitList(value);
  // Build systems do not escape the commas in a path.
  if (std::error_code ignored; std::filesystem::exists(value, ignored))
    return {value};
  Arguments paths = splitList(value);
  for (std::string &path : paths) // nvcc hands them to a shell.
    std::erase(path, '"');
  return paths;
}

std::string hintForUnknown(StringRef word) {
  const StringRef name = word.split('=').first.ltrim('-');
  for (const OptionGroup &group : optionGroups())
    for (const Option &option : group.options)
      if (name.size() > 5 && option.support != Option::Support::Refused &&
          std::min(name.edit_distance(option.longName), name.edit_distance(option.shortName)) <= 2)
        return fmt::format("did you mean --{}?", option.longName);
  return fmt::format("if it is for the host compiler write -Xcompiler {}, else see honecc --help",
                     word.str());
}

std::optional<Language> languageByName(const std::filesystem::path &path) {
  const std::string name = path.filename();
  if (StringRef(name).contains(".so."))
    return Language::Binary;
  // Unlike path::extension, this takes all of ".c" for one.
  return llvm::StringSwitch<std::optional<Language>>(StringRef(name).substr(name.rfind('.')))
      .Cases({".cu", ".CU"}, Language::Cuda)
      .Cases({".c", ".i"}, Language::C)
      .Cases({".cc", ".cpp", ".cxx", ".C", ".ii"}, Language::Cxx)
      .Case(".ptx", Language::Ptx)
      .Case(".cubin", Language::Cubin)
      .Case(".fatbin", Language::Fatbin)
      .Cases({".o", ".obj", ".a", ".lib", ".so"}, Language::Binary)
      .Default(std::nullopt);
}

/// Expands each @FILE. g++ reads further options from it, and Hone must see those too.
Arguments withResponseFiles(const Arguments &flags) {
  llvm::BumpPtrAllocator storage;
  auto words = llvm::map_to_vector(flags, std::mem_fn(&std::string::c_str));
  if (llvm::Error error =
          llvm::cl::ExpansionContext(storage, llvm::cl::TokenizeGNUCommandLine).expandResponseFiles(words))
    fail("{}", llvm::toString(std::move(error)));
  return {words.begin(), words.end()};
}

class Parser {
public:
  void read(const Arguments &words, unsigned depth = 0) {
    for (size_t at = 0; at < words.size(); ++at) {
      const std::string &word = words[at];
      if (!word.starts_with('-') || word == "-") {
        if (!word.empty())
          files_.push_back(word);
        continue;
      }
      std::optional<Match> match = matchOption(word);
      // -Werror=NAME is also g++'s, and build systems leave it to be forwarded.
      if (!match || (options_.forwardToCompiler && isHostWerror(words, at))) {
        unknown_.push_back(word);
        options_.wordsForEachSource.push_back(word);
        continue;
      }
      const Option &option = *match->option;
      const std::string name = word.substr(0, word.find('='));
      if (option.support == Option::Support::Refused)
        fail("{} is not supported; {}", name, option.help);
      if (option.value.empty() && match->value)
        fail("{} takes no value; remove '={}'", name, *match->value);
      const auto first = words.begin() + at;
      if (!option.value.empty() && !match->value) {
        if (++at == words.size())
          fail("{} needs a value; write {} {}", name, name, option.value);
        match->value = words[at];
      }
      if (!option.wholeCommand)
        append(options_.wordsForEachSource, {first, words.begin() + at + 1});
      const std::string value = match->value.value_or("");
      for (const std::string &item : itemsOf(option, value))
        apply(option, name, item, depth);
    }
  }

  Options finish() {
    forwardUnknownOptions();
    options_.hostFlags = withResponseFiles(options_.hostFlags);
    for (const std::string &file : files_)
      options_.inputs.push_back({file, languageOf(file)});
    if (options_.hostCompiler.empty())
      options_.hostCompiler = environmentValue("NVCC_CCBIN").value_or("");

    if (options_.deviceLinkProduct && options_.goal >= Goal::Fatbin && options_.goal <= Goal::Ptx)
      options_.deviceLinkProduct = std::exchange(options_.goal, Goal::DeviceLink);
    options_.dryRun |= options_.clean;

    protocol::DeviceOptions &device = options_.device;
    device.relocatable |= device.linkTimeOptimization || options_.goal == Goal::DeviceLink ||
                          options_.goal == Goal::PartialLink;
    device.flushToZero = options_.flushToZero.value_or(device.fastMath);
    device.preciseDivision = options_.preciseDivision.value_or(!device.fastMath);
    device.preciseSqrt = options_.preciseSqrt.value_or(!device.fastMath);
    device.optimize = !options_.deviceDebug || options_.optimizeDebugCode;
    if (!device.optimize)
      append(device.ptxasOptions, {"-g", "--dont-merge-basicblocks", "--return-at-end"});
    else if (options_.lineInfo || options_.deviceDebug)
      device.ptxasOptions.emplace_back("--generate-line-info");
    device.explains = !options_.explanationFile.empty();
    if (device.explains) {
      options_.goal = std::min(options_.goal, Goal::Object);
      options_.dependencies = {};
      options_.fallback = false;
    }
    if (!device.fuseMultiplyAdd)
      device.ptxasOptions.emplace_back("--fmad=false");
    return std::move(options_);
  }

private:
  static bool isHostWerror(const Arguments &words, size_t at) {
    StringRef kind = words[at];
    if (!kind.consume_front("-Werror"))
      return false;
    if (!kind.consume_front("=") && at + 1 < words.size())
      kind = words[at + 1];
    return !actions::isWarningKind(kind.split(',').first);
  }

  void apply(const Option &option, const std::string &name, const std::string &value, unsigned depth) {
    if (!option.value.empty())
      checkValue(option, name, value);
    if (option.longName == "options-file") {
      if (depth == 16)
        fail("options file {} includes itself; remove its --options-file", value);
      read(splitWords(readFile(value)), depth + 1);
    } else if (option.apply) {
      option.apply(options_, value);
    }
  }

  void forwardUnknownOptions() {
    if (options_.forwardToCompiler)
      append(options_.hostFlags, unknown_);
    else if (options_.forwardToLinker)
      options_.forwardedLinkFlags = unknown_;
    else if (!unknown_.empty())
      fail("unknown option '{}'; {}", unknown_.front(), hintForUnknown(unknown_.front()));
  }

  Language languageOf(const std::string &file) const {
    const std::optional<Language> byName = languageByName(file);
    if (options_.language && byName != Language::Binary)
      return *options_.language;
    if (byName)
      return *byName;
    // CMake asks about a file of no kind, for what -v prints before the error.
    return Language::Unknown;
  }

  Options options_;
  Arguments files_, unknown_;
};

} // namespace

Arguments withEnvironmentFlags(const Arguments &arguments) {
  Arguments all = splitWords(environmentValue("NVCC_PREPEND_FLAGS").value_or(""));
  append(all, arguments);
  append(all, splitWords(environmentValue("NVCC_APPEND_FLAGS").value_or("")));
  return all;
}

Options parseCommandLine(const Arguments &arguments) {
  Parser parser;
  parser.read(withEnvironmentFlags(arguments));
  return parser.finish();
}

} // namespace hone::driver
