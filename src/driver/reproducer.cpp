#include "driver/reproducer.h"

#include "driver/words.h"
#include "gpu/toolkit.h"
#include "support/environment.h"
#include "support/error.h"
#include "support/files.h"
#include "support/make_rule.h"
#include "support/process.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/TarWriter.h>

#include <set>
#include <unistd.h>

namespace hone::driver {
namespace fs = std::filesystem;
namespace {

constexpr const char *folderVariable = "HONE_CRASH_DIR";

/// Runs honecc again, and returns its standard output. A second crash leaves no reproducer.
CapturedRun runQuietly(Arguments arguments, bool withEnvironmentFlags) {
  const MemoryFile ignored;
  arguments.insert(arguments.begin(), fs::canonical("/proc/self/exe"));
  Command command{.arguments = std::move(arguments),
                  .environment = {{folderVariable, "off"}},
                  .descriptors = {{STDERR_FILENO, ignored.descriptor()}}};
  if (!withEnvironmentFlags)
    command.environment.insert({{"NVCC_PREPEND_FLAGS", std::nullopt}, {"NVCC_APPEND_FLAGS", std::nullopt}});
  return runCaptured(command, Streams::Output);
}

/// The headers that a source includes; none if the preprocessor is what fails.
std::vector<fs::path> headersOf(const Input &input, Arguments words) {
  if (input.language > Language::Cxx)
    return {};
  append(words, {"-M", "-MT", "target", input.path});
  // The environment's flags are among the words already.
  const auto [status, rule] = runQuietly(words, /*withEnvironmentFlags=*/false);
  return status == 0 ? prerequisitesIn(rule) : std::vector<fs::path>();
}

bool isWithin(const fs::path &file, const fs::path &folder) {
  return !file.lexically_relative(folder).string().starts_with("..");
}

std::set<fs::path> filesToPack(const Options &options, const Arguments &words) {
  const fs::path everywhere[] = {"/usr/include", "/usr/lib", installPrefix() / "lib/hone",
                                 gpu::Toolkit::find().includeFolder()};
  std::set<fs::path> files;
  for (const Input &input : options.inputs) {
    files.insert(fs::absolute(input.path).lexically_normal());
    for (const fs::path &header : headersOf(input, words))
      if (const fs::path file = fs::absolute(header).lexically_normal();
          llvm::none_of(everywhere, [&](const fs::path &folder) { return isWithin(file, folder); }))
        files.insert(file);
  }
  return files;
}

/// Makes the absolute paths in a word, such as -I/a,/b, lead into the archive if it has files there.
std::string relocated(llvm::StringRef word, const std::set<fs::path> &files) {
  Arguments parts;
  for (const llvm::StringRef part : llvm::split(word, ',')) {
    const size_t start = part.starts_with("-") ? part.find('/') : 0;
    const fs::path path = fs::path(part.substr(start).str()).lexically_normal();
    const bool packed = path.is_absolute() && !part.take_front(start).contains('.') &&
                        !part.starts_with("-D") &&
                        llvm::any_of(files, [&](const fs::path &file) { return isWithin(file, path); });
    parts.push_back(packed
                        ? part.take_front(start).str() + path.lexically_relative(fs::current_path()).string()
                        : part.str());
  }
  return llvm::join(parts, ",");
}

std::string scriptFor(const Options &options, Arguments words, const std::set<fs::path> &files) {
  for (const Input &input : options.inputs)
    words.push_back(input.path);
  const bool hasObjects =
      llvm::any_of(options.inputs, [](const Input &input) { return input.language == Language::Binary; });
  if (options.device.relocatable)
    words.emplace_back("-rdc=true");
  if (options.goal >= Goal::Object || hasObjects)
    words.emplace_back(options.goal >= Goal::Object ? "-c" : "-dlink");
  for (std::string &word : words)
    word = relocated(word, files);
  const std::string command = "honecc " + joinWords(words);
  const std::string folder = "\"$(dirname \"$0\")\"/" + joinWords({"files" + fs::current_path().string()});
  return fmt::format("# Hone {0}\nmkdir -p {1} && cd {1} &&\nexec {2}\n", HONE_VERSION, folder, command);
}

} // namespace

void writeReproducer(const Options &options) {
  if (options.inputs.empty())
    fail("no input files; see honecc --help");
  Arguments words = options.wordsForEachSource;
  llvm::erase(words, "--hone-fallback");
  const std::set<fs::path> files = filesToPack(options, words);
  // It holds the user's sources.
  writeFileAtomically(options.reproducerFile, "", 0600);
  auto archive = llvm::TarWriter::create(options.reproducerFile, "reproducer");
  if (!archive)
    fail("{}", toString(archive.takeError()));
  (*archive)->append("run.sh", scriptFor(options, words, files));
  for (const fs::path &file : files)
    if (fs::is_regular_file(file))
      (*archive)->append("files" + file.string(), readFile(file));
}

std::string leaveReproducer(const Arguments &commandLine) try {
  const std::string folder = environmentValue(folderVariable).value_or(fs::temp_directory_path());
  if (folder == "off")
    return {};
  std::string file = fs::path(folder) / "hone-crash-XXXXXX.tar";
  const int created = mkstemps(file.data(), sizeof ".tar" - 1);
  if (created < 0)
    return {};
  close(created);
  Arguments arguments = commandLine;
  arguments.push_back("--hone-reproducer=" + file);
  if (runQuietly(arguments, /*withEnvironmentFlags=*/true).status == 0)
    return file;
  unlink(file.c_str());
  return {};
} catch (const std::exception &) {
  return {};
}

} // namespace hone::driver
