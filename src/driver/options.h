#pragma once

#include "variant/device_options.h"

#include <optional>
#include <string>
#include <vector>

namespace hone::driver {

using Arguments = std::vector<std::string>;

inline void append(Arguments &to, const Arguments &more) { to.insert(to.end(), more.begin(), more.end()); }

/// What the command is to produce.
enum class Goal { Program, Run, Library, DeviceLink, Object, Fatbin, Cubin, Ptx, Preprocessed, Dependencies };

/// A question that is answered in place of a build.
enum class Query { None, Help, OptionReference, Version, VirtualArchitectures, RealArchitectures };

enum class Language { Cuda, C, Cxx, Binary, Unknown };

struct Input {
  std::string path;
  Language language;
};

struct DependencyOptions {
  /// -MD or -MMD.
  bool whileCompiling = false;
  bool systemHeaders = true;
  bool phonyTargets = false;
  std::string file;
  std::string target;
};

/// -arch, -code and -gencode, as written.
struct ArchitectureOptions {
  std::string arch;
  Arguments codes;
  Arguments specifications;
};

/// A honecc command line, parsed.
struct Options {
  Query query = Query::None;
  Goal goal = Goal::Program;
  std::vector<Input> inputs;
  std::optional<Language> language;
  std::string output;
  std::string outputFolder;
  DependencyOptions dependencies;

  /// -D, -U, -I, -isystem and -include, as g++ and Clang spell them.
  Arguments preprocessor;
  std::string standard;
  /// For every compiler of C++, on both sides.
  Arguments languageFlags;
  /// For Clang alone.
  Arguments cudaWarnings;
  bool extendedLambda = false;
  bool relaxedConstexpr = false;
  bool perThreadStream = false;

  std::string hostCompiler;
  std::string archiver = "ar";
  /// -O, -g and all of -Xcompiler. They go to the link too.
  Arguments hostFlags;

  ArchitectureOptions architectures;
  /// Complete but for the architecture.
  DeviceOptions device;
  bool deviceDebug = false;
  bool optimizeDebugCode = false;
  bool lineInfo = false;
  /// Given explicitly, and so not decided by --use_fast_math.
  std::optional<bool> flushToZero, preciseDivision, preciseSqrt;
  bool restrictKernelPointers = false;
  Arguments fatbinFlags;

  bool shared = false;
  bool deviceLink = true;
  std::string cudart = "static";
  bool cudadevrt = true;
  /// -L and -l.
  Arguments libraries;
  Arguments forwardedLinkFlags, linkerFlags, nvlinkFlags, archiverFlags, runArguments;

  bool verbose = false;
  bool dryRun = false;
  bool keep = false;
  std::string keepFolder;
  bool forwardToCompiler = false;
  bool forwardToLinker = false;
};

} // namespace hone::driver
