#include "driver/words.h"

#include <llvm/Support/Allocator.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/StringSaver.h>

namespace hone::driver {

Arguments splitWords(std::string_view text) {
  llvm::BumpPtrAllocator memory;
  llvm::StringSaver saver(memory);
  llvm::SmallVector<const char *> words;
  llvm::cl::TokenizeGNUCommandLine(text, saver, words);
  return {words.begin(), words.end()};
}

std::string joinWords(const Arguments &words) {
  std::string line;
  llvm::raw_string_ostream stream(line);
  for (const std::string &word : words) {
    if (!line.empty())
      stream << ' ';
    llvm::sys::printArg(stream, word,
                        /*Quote=*/word.empty() || word.find_first_of("'()<>;&|*?") != word.npos);
  }
  return line;
}

} // namespace hone::driver
