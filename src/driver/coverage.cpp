#include "driver/coverage.h"

#include "compiler/ir/installed_bitcode.h"
#include "driver/host_tools.h"
#include "gpu/binary_reading.h"
#include "support/environment.h"
#include "support/process.h"

#include <llvm/Linker/Linker.h>

namespace hone::driver {
namespace fs = std::filesystem;
namespace {

/// LLVM writes the notes of GCC 11, in which lengths count words. From GCC 12 on they count bytes, and the
/// header has a checksum. gcc/gcov-io.h describes both.
constexpr unsigned gccOfLlvm = 11;

class NotesUpgrade {
public:
  explicit NotesUpgrade(std::string_view notes) : rest_(notes) {}

  std::string run() && {
    constexpr uint32_t functionTag = 0x01000000, linesTag = 0x01450000;
    copyWords(2); // The magic number and the version.
    put(copyWord());
    for (uint32_t words = take(); words > 0; --words) // LLVM gives "." as the folder.
      take();
    const std::string folder = fs::current_path();
    put(folder.size() + 1);
    result_.append(folder.c_str(), folder.size() + 1);
    copyWords(1);
    while (const uint32_t tag = take()) {
      put(tag);
      const size_t length = copyLength(), after = rest_.size() - length;
      if (tag == functionTag) {
        copyWords(3);
        copyString();
        copyWords(1);
        copyString();
      } else if (tag == linesTag) {
        copyWords(1);
        // A line's number, or 0 and a file's name. An empty name ends the list.
        while (copyWord() != 0 || copyString())
          ;
      }
      copyWords((rest_.size() - after) / wordSize);
    }
    return std::move(result_);
  }

private:
  static constexpr size_t wordSize = 4;

  uint32_t take() {
    const auto word = gpu::recordAt<uint32_t>(rest_, 0);
    rest_.remove_prefix(wordSize);
    return word;
  }
  void put(uint32_t word) { result_.append(reinterpret_cast<const char *>(&word), wordSize); }
  uint32_t copyWord() {
    const uint32_t word = take();
    put(word);
    return word;
  }
  void copyWords(size_t count) {
    while (count-- > 0)
      copyWord();
  }
  /// Copies a length, and returns it in bytes.
  size_t copyLength() {
    const size_t bytes = wordSize * take();
    put(bytes);
    return bytes;
  }
  /// Copies a string, and returns false if it is empty.
  bool copyString() {
    const size_t bytes = copyLength();
    copyWords(bytes / wordSize);
    return bytes != 0;
  }

  std::string_view rest_;
  std::string result_;
};

} // namespace

Coverage::Coverage(const Build &build, const std::string &source, const std::string &output) {
  const Options &options = build.options;
  for (const llvm::StringRef flag : options.hostFlags) {
    const bool both = flag == "--coverage" || flag == "-coverage";
    counts_ = both || flag == "-fprofile-arcs" || (counts_ && flag != "-fno-profile-arcs");
    writesNotes_ = both || flag == "-ftest-coverage" || (writesNotes_ && flag != "-fno-test-coverage");
  }
  if (!counts_ && !writesNotes_)
    return;
  const fs::path program = fs::path(options.outputFolder) / options.output;
  fs::path stem =
      options.goal >= Goal::Object ? fs::path(output) : program.parent_path() / fs::path(source).filename();
  stem_ = fs::absolute(stem.replace_extension());

  const Command query{
      .arguments = {hostCompiler(options, Language::Cxx), "-dumpfullversion", "-dumpversion"}};
  const std::string version = runCaptured(query, Streams::Output).text;
  const auto [major, rest] = llvm::StringRef(version).split('.');
  major.getAsInteger(10, gccMajor_);
  rest.split('.').first.getAsInteger(10, gccMinor_);
}

Arguments Coverage::clangFlags() const {
  Arguments flags;
  if (counts_)
    append(flags, {"-Xclang", "-coverage-data-file=" + stem_ + ".gcda"});
  if (writesNotes_)
    append(flags, {"-Xclang", "-coverage-notes-file=" + stem_ + ".gcno"});
  if (gccMajor_ >= gccOfLlvm)
    append(flags, {"-Xclang", fmt::format("-coverage-version={:c}{}{}*", 'A' + gccMajor_ / 10, gccMajor_ % 10,
                                          gccMinor_ % 10)});
  return flags;
}

void Coverage::addRuntime(llvm::Module &host) const {
  if (!counts_)
    return;
  std::unique_ptr<llvm::Module> runtime =
      ir::loadInstalledBitcode(host, installPrefix() / "lib/hone/coverage.bc");
  for (llvm::Function &function : *runtime)
    if (!function.isDeclaration() && !function.hasLocalLinkage())
      function.setLinkage(llvm::GlobalValue::WeakAnyLinkage);
  if (llvm::Linker::linkModules(host, std::move(runtime)))
    fail("cannot link the coverage runtime into {}", host.getSourceFileName());
}

void Coverage::finishNotes() const {
  if (const std::string notes = stem_ + ".gcno"; writesNotes_ && gccMajor_ > gccOfLlvm)
    writeFileAtomically(notes, NotesUpgrade(readFile(notes)).run());
}

} // namespace hone::driver
