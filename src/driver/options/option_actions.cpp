#include "driver/options/option_actions.h"

#include "dialect/warnings/nvcc_warnings.h"
#include "driver/options/written_arguments.h"
#include "support/error.h"
#include "support/text.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace hone::driver::actions {
namespace {

constexpr std::array<std::string_view, 7> warningKinds = {"all-warnings",
                                                          "cross-execution-space-call",
                                                          "reorder",
                                                          "deprecated-declarations",
                                                          "default-stream-launch",
                                                          "missing-launch-bounds",
                                                          "ext-lambda-captures-this"};

} // namespace

bool isWarningKind(std::string_view kind) { return std::ranges::count(warningKinds, kind); }

Action store(std::string Options::*field) {
  return [=](Options &options, Value value) { options.*field = value; };
}

Action storeBoolean(std::optional<bool> Options::*field) {
  return [=](Options &options, Value value) { options.*field = value == "true"; };
}

Action add(Arguments Options::*list, const char *prefix) {
  return [=](Options &options, Value value) { (options.*list).push_back(prefix + value); };
}

Action addPtxas(const char *prefix) {
  return [=](Options &options, Value value) { options.device.ptxasOptions.push_back(prefix + value); };
}

Action produce(Goal goal) {
  return [=](Options &options, Value) {
    // As with nvcc, the earliest phase wins: build rules add -c to anything, and compiler caches -E.
    options.goal = std::max(options.goal, goal);
  };
}

void linkDeviceOnly(Options &options, Value value) {
  produce(Goal::DeviceLink)(options, value);
  options.deviceLinkProduct = Goal::Object;
}

Action compileObject(bool relocatable) {
  return [=](Options &options, Value value) {
    produce(Goal::Object)(options, value);
    options.device.relocatable = relocatable;
  };
}

Action listDependencies(bool whileCompiling, bool systemHeaders) {
  return [=](Options &options, Value value) {
    if (!whileCompiling)
      produce(Goal::Dependencies)(options, value);
    options.dependencies.whileCompiling = whileCompiling;
    options.dependencies.systemHeaders = systemHeaders;
  };
}

void setLanguage(Options &options, Value name) {
  options.language = name == "cu" ? Language::Cuda : name == "c" ? Language::C : Language::Cxx;
}

void setVirtualMode(Options &options, Value name) {
  const std::vector<std::string> names = split(virtualModes, '|');
  options.device.virtualCalls.mode =
      static_cast<protocol::VirtualMode>(std::ranges::find(names, name) - names.begin());
}

void setArenaSize(Options &options, Value text) {
  constexpr unsigned most = 2048;
  unsigned &size = options.device.virtualCalls.arenaMebibytes;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), size);
  if (error != std::errc() || *end != '\0' || size < 1 || size > most)
    fail("--hone-arena takes a number of MiB from 1 to {}, not '{}'", most, text);
}

Action warn(const char *kind) {
  return [=](Options &options, Value) { options.optionalWarnings.emplace(kind, false); };
}

void treatAsError(Options &options, Value kind) {
  if (kind == "all-warnings") {
    options.languageFlags.emplace_back("-Werror");
    options.device.ptxasOptions.emplace_back("--warning-as-error");
  } else if (kind == "reorder" || kind == "deprecated-declarations") {
    options.cudaWarnings.push_back("-Werror=" + kind);
  } else if (!isWarningKind(kind)) {
    fail("-Werror does not take '{}'; use one of {}, or give the host compiler its own with -Xcompiler "
         "-Werror",
         kind, fmt::join(warningKinds, ", "));
  } else if (kind == "cross-execution-space-call") {
    promoteWarning(options, "20011");
  } else {
    options.optionalWarnings[kind] = true;
  }
}

Action list(Query query) {
  return [=](Options &options, Value) {
    options.query = options.query == Query::None || options.query == query ? query : Query::BothArchitectures;
  };
}

Action storeBoolean(bool Options::*field) {
  return [=](Options &options, Value value) { options.*field = value == "true"; };
}

void optimizeAtLink(Options &options, Value) { options.device.linkTimeOptimization = true; }

void suppressWarning(Options &options, Value number) {
  for (const std::string_view name : dialect::clangWarningsFor(number))
    options.cudaWarnings.push_back(fmt::format("-Wno-{}", name));
}

void enableWarning(Options &options, Value number) {
  for (const std::string_view name : dialect::clangWarningsFor(number))
    append(options.cudaWarnings, {fmt::format("-W{}", name), fmt::format("-Wno-error={}", name)});
}

void promoteWarning(Options &options, Value number) {
  const auto names = dialect::clangWarningsFor(number);
  if (names.empty())
    fmt::print(stderr, "honecc: warning: Hone has no warning that stands for {}, so it cannot be an error\n",
               number);
  for (const std::string_view name : names)
    options.cudaWarnings.push_back(fmt::format("-Werror={}", name));
}

void tuneFrontEnd(Options &options, Value text) {
  Action last;
  std::string words = text;
  std::erase_if(words, [](char letter) { return letter == '"' || letter == '\''; });
  std::ranges::replace_if(words, [](char letter) { return letter == ' ' || letter == '='; }, ',');
  for (const std::string &word : splitList(words))
    if (word.starts_with('-'))
      last = word == "--diag_suppress"  ? suppressWarning
             : word == "--diag_warning" ? enableWarning
             : word == "--diag_error"   ? promoteWarning
                                        : nullptr;
    else if (last)
      last(options, word);
}

void silenceWarnings(Options &options, Value) {
  options.languageFlags.emplace_back("-w");
  options.device.ptxasOptions.emplace_back("--disable-warnings");
}

} // namespace hone::driver::actions
