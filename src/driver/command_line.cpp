#include "driver/command_line.h"

#include "driver/options/option_actions.h"
#include "driver/options/written_arguments.h"
#include "driver/words.h"
#include "support/environment.h"
#include "support/error.h"
#include "support/files.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Error.h>

namespace hone::driver {
namespace {

using llvm::StringRef;

void checkValue(const Option &option, StringRef name, StringRef value) {
  const StringRef form = option.value;
  if (form.starts_with("NUMBER") && !option.isList() && !llvm::all_of(value, llvm::isDigit))
    fail("{} needs a number, not '{}'", name.str(), value.str());
  const bool isChoice = !llvm::isUpper(form.front());
  if (isChoice && !llvm::is_contained(llvm::split(form, '|'), value))
    fail("{} does not take '{}'; use {}", name.str(), value.str(), option.value);
}

Arguments valuesOf(const WrittenArgument &argument) {
  if (!argument.option->isForShell())
    return argument.items();
  Arguments words;
  for (const std::string &item : argument.items())
    append(words, splitWords(item));
  return words;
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
  void read(std::span<const std::string> words, unsigned depth = 0) {
    while (!words.empty()) {
      WrittenArgument argument = firstArgumentOf(words);
      if (options_.forwardToCompiler && isHostWerror(argument))
        argument = {.words = words.first(1)};
      const std::string &word = words[0];
      words = words.subspan(argument.words.size());
      if (argument.option) {
        readOption(argument, depth);
      } else if (!argument.isFile()) {
        unknown_.push_back(word);
        options_.wordsForEachSource.push_back(word);
      } else if (!word.empty()) {
        files_.push_back(word);
      }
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
  /// -Werror=NAME is also g++'s, and build systems leave it to be forwarded.
  static bool isHostWerror(const WrittenArgument &argument) {
    return argument.words[0].starts_with("-Werror") &&
           !actions::isWarningKind(StringRef(argument.value.value_or("")).split(',').first);
  }

  void readOption(const WrittenArgument &argument, unsigned depth) {
    const Option &option = *argument.option;
    const std::string name = argument.words[0].substr(0, argument.words[0].find('='));
    if (option.support == Option::Support::Refused)
      fail("{} is not supported; {}", name, option.help);
    if (option.value.empty() && argument.value)
      fail("{} takes no value; remove '={}'", name, *argument.value);
    if (!option.value.empty() && !argument.value)
      fail("{} needs a value; write {} {}", name, name, option.value);
    if (!option.wholeCommand)
      append(options_.wordsForEachSource, {argument.words.begin(), argument.words.end()});
    for (const std::string &value : valuesOf(argument))
      apply(option, name, value, depth);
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
