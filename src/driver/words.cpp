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

Arguments splitList(std::string_view text) {
  Arguments items(1);
  bool quoted = false;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\\' && at + 1 < text.size()) {
      items.back() += text[++at];
    } else if (text[at] == ',' && !quoted) {
      items.emplace_back();
    } else {
      quoted ^= text[at] == '"';
      items.back() += text[at];
    }
  }
  std::erase(items, "");
  return items;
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
