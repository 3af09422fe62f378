#pragma once

#include "compiler/pipeline/device_pipeline.h"
#include "driver/architectures.h"
#include "driver/options/options.h"
#include "driver/step_times.h"
#include "gpu/toolkit.h"
#include "support/scratch_folder.h"

#include <exception>
#include <functional>

namespace hone::driver {

/// A step failed and has said why, so nothing more is printed.
struct StepFailed : std::exception {
  explicit StepFailed(int status = 1) : status(status) {}
  int status;
};

struct ToolkitVersion {
  unsigned major = 0, minor = 0, build = 0;

  static ToolkitVersion of(const gpu::Toolkit &toolkit);
};

/// What the steps of one command share.
class Build {
public:
  explicit Build(Options options);

  const Options options;
  const gpu::Toolkit toolkit;
  const ToolkitVersion cudaVersion;
  const std::vector<CodeTarget> targets;
  mutable StepTimes times;
  mutable std::vector<protocol::ModuleExplanation> explanations;

  /// Prints the step under -v and --dryrun. Returns whether to carry it out.
  bool announce(Arguments step, const Arguments &flags = {}) const;
  /// Announces and runs a program, which writes `output`.
  void run(const Arguments &command, const std::string &output = {}) const;
  /// Runs a program and returns what it prints. If it fails, `explain` may add to its messages.
  std::string runQuietly(const Arguments &command,
                         const std::function<std::string(const std::string &)> &explain = {}) const;

  /// A new name in the folder of temporary files.
  std::string temporary(std::string_view name);
  /// Another name for a file, if the toolkit's programs would take its own for a list.
  std::string withPlainName(const std::string &path);
  /// Reads a step's output, which is empty under --dryrun.
  std::string read(const std::string &path) const { return options.dryRun ? "" : readFile(path); }
  /// Writes a result to a file, or to stdout if `path` is "-".
  void write(const std::string &path, std::string_view contents) const;
  /// Under --keep, saves an intermediate file.
  void keep(const std::string &name, std::string_view contents) const;

  /// Moves the code's explanation, if it has one, to `explanations`.
  void noteExplanation(pipeline::DeviceCode &code) const;

  /// The macros that nvcc defines in every language, and the user's preprocessor options.
  Arguments preprocessorFlags() const;
  Arguments toolkitLibraryFlags() const;
  std::filesystem::path libdevice() const;

private:
  ScratchFolder scratch_;
  unsigned temporaries_ = 0;
};

} // namespace hone::driver
