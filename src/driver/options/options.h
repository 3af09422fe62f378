#pragma once

#include "protocol/device_options.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace hone::driver {

using Arguments = std::vector<std::string>;

inline void append(Arguments &to, const Arguments &more) { to.insert(to.end(), more.begin(), more.end()); }

/// What the command is to produce, from the last phase to the first.
enum class Goal {
  Program,
  Run,
  Library,
  PartialLink,
  DeviceLink,
  Object,
  HostSource,
  Fatbin,
  Cubin,
  Ptx,
  Preprocessed,
  Dependencies
};

/// A question that is answered in place of a build.
enum class Query {
  None,
  Help,
  OptionReference,
  Version,
  VirtualArchitectures,
  RealArchitectures,
  BothArchitectures
};

enum class Language { Cuda, C, Cxx, Ptx, Cubin, Fatbin, Binary, Unknown };

inline bool isDeviceCode(Language language) {
  return language >= Language::Ptx && language <= Language::Fatbin;
}

/// The warnings that are wanted, by nvcc's names, and whether each is an error.
using OptionalWarnings = std::map<std::string, bool, std::less<>>;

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
  /// What -dlink writes.
  std::optional<Goal> deviceLinkProduct;
  std::vector<Input> inputs;
  std::optional<Language> language;
  std::string output;
  std::string outputFolder;
  DependencyOptions dependencies;

  /// -D, -U, -I, -isystem and -include, as g++ and Clang spell them.
  Arguments preprocessor;
  std::string standard;
  /// Flags for every compiler of C++, on both sides.
  Arguments languageFlags;
  /// Warning flags for Clang alone.
  Arguments cudaWarnings;
  OptionalWarnings optionalWarnings;
  bool extendedLambda = false;
  bool relaxedConstexpr = false;
  bool perThreadStream = false;
  bool localTemplateStubs = true;
  bool hiddenDeviceEntities = false;

  std::string hostCompiler;
  std::string archiver = "ar";
  /// -O, -g and all of -Xcompiler. They go to the link too.
  Arguments hostFlags;

  ArchitectureOptions architectures;
  /// The options of device code, complete but for the architecture.
  protocol::DeviceOptions device;
  bool deviceDebug = false;
  bool optimizeDebugCode = false;
  bool lineInfo = false;
  /// Given explicitly, and so not decided by --use_fast_math.
  std::optional<bool> flushToZero, preciseDivision, preciseSqrt;
  bool restrictKernelPointers = false;
  Arguments fatbinFlags;
  /// -ldir, which counts only with -noprof.
  std::string libdeviceFolder;
  bool withoutProfile = false;

  bool shared = false;
  bool deviceLink = true;
  std::string cudart = "static";
  bool cudadevrt = true;
  bool relocatablePtx = false;
  /// "", "use-lcs" or "gen-lcs".
  std::string linkerScript;
  bool augmentLinkerScript = false;
  /// -L and -l.
  Arguments libraries;
  Arguments forwardedLinkFlags, linkerFlags, nvlinkFlags, archiverFlags, runArguments;

  bool verbose = false;
  bool dryRun = false;
  /// A dry run that removes what it would make.
  bool clean = false;
  std::string timeTable, timeTrace;
  bool keep = false;
  std::string keepFolder;
  bool forwardToCompiler = false;
  bool forwardToLinker = false;

  /// Where `hone explain` wants its input. Nothing else is then written.
  std::string explanationFile;
  /// Where to pack what the command reads, in place of running it.
  std::string reproducerFile;
  bool fallback = false;
  /// The options as written, but for those that choose the phase and name the outputs.
  Arguments wordsForEachSource;
};

} // namespace hone::driver
