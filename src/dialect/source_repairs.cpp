#include "dialect/source_repairs.h"

#include "dialect/fix_its.h"

#include <clang/Basic/Diagnostic.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/PreprocessorOptions.h>

namespace hone::dialect {

void SourceRepairs::consider(const clang::Diagnostic &error) {
  // Clang's own hints are guesses, such as a name that is spelt alike.
  if (error.getID() < clang::diag::DIAG_UPPER_LIMIT)
    return;
  for (const clang::FixItHint &hint : error.getFixItHints()) {
    const clang::SourceManager &sources = error.getSourceManager();
    const auto [file, offset] = sources.getDecomposedLoc(hint.RemoveRange.getBegin());
    const clang::OptionalFileEntryRef entry = sources.getFileEntryRefForID(file);
    if (!entry)
      continue;
    // A file that is known already is the very text that Clang is reading.
    const auto [known, isNew] = files_.try_emplace(entry->getName().str());
    if (isNew)
      known->second.text = sources.getBufferData(file);
    known->second.pending.insert(
        {offset, sources.getFileOffset(hint.RemoveRange.getEnd()) - offset, hint.CodeToInsert});
    pending_ = std::max(pending_, mayChangeBranch(hint) ? Change::OtherBranch : Change::SameMeaning);
  }
}

SourceRepairs::Change SourceRepairs::apply() {
  for (auto &[name, file] : files_) {
    for (const Edit &edit : llvm::reverse(file.pending))
      file.text.replace(edit.offset, edit.length, edit.replacement);
    file.pending.clear();
  }
  return std::exchange(pending_, Change::None);
}

void SourceRepairs::substitute(clang::PreprocessorOptions &options) const {
  for (const auto &[name, file] : files_)
    options.addRemappedFile(name, llvm::MemoryBuffer::getMemBufferCopy(file.text, name).release());
}

} // namespace hone::dialect
