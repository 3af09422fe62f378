#pragma once

#include "driver/options/option_table.h"

/// What the options of the table do.
namespace hone::driver::actions {

using Action = Option::Action;
using Value = const std::string &;

template <class Field, class T> Action set(Field Options::*field, T constant) {
  return [=](Options &options, Value) { options.*field = constant; };
}

/// The values of --hone-virtual, in the order of VirtualMode.
constexpr std::string_view virtualModes = "indirect|switch|auto|shared-oa|coal|type-pointer";

Action store(std::string Options::*field);
Action storeBoolean(std::optional<bool> Options::*field);
/// Adds `prefix` joined to the value, which is empty for a flag.
Action add(Arguments Options::*list, const char *prefix = "");
Action addPtxas(const char *prefix);
Action produce(Goal goal);
void linkDeviceOnly(Options &options, Value value);
Action compileObject(bool relocatable);
Action listDependencies(bool whileCompiling, bool systemHeaders);
void setLanguage(Options &options, Value name);
void setVirtualMode(Options &options, Value name);
void setArenaSize(Options &options, Value text);
Action warn(const char *kind);
void treatAsError(Options &options, Value kind);
Action list(Query query);
Action storeBoolean(bool Options::*field);
void optimizeAtLink(Options &options, Value);
void suppressWarning(Options &options, Value number);
void enableWarning(Options &options, Value number);
void promoteWarning(Options &options, Value number);
/// The rest of these options tune only how nvcc's front end words its messages.
void tuneFrontEnd(Options &options, Value text);
void silenceWarnings(Options &options, Value);

/// Whether nvcc's -Werror takes this value.
bool isWarningKind(std::string_view kind);

} // namespace hone::driver::actions
