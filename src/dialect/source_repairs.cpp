#include "dialect/source_repairs.h"

#include <clang/Basic/DiagnosticParse.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Basic/LangOptions.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <llvm/Support/Regex.h>

namespace hone::dialect {
namespace {

using namespace clang;
using Edits = SourceRepairs::Edits;

std::vector<Token> tokensOf(const SourceManager &sources, FileID file) {
  LangOptions language;
  language.CPlusPlus = language.CPlusPlus11 = language.CPlusPlus14 = language.LineComment = language.CUDA =
      true;
  language.RawStringLiterals = true;
  Lexer lexer(file, sources.getBufferOrFake(file), sources, language);
  std::vector<Token> tokens;
  do
    lexer.LexFromRawLexer(tokens.emplace_back());
  while (tokens.back().isNot(tok::eof));
  return tokens;
}

/// `kernel << <grid, block >> > (x)`, which is how some editors format a launch.
Edits joinChevrons(const SourceManager &sources, FileID file) {
  const std::vector<Token> tokens = tokensOf(sources, file);
  Edits edits;
  const auto join = [&](size_t pair, const char *chevrons) {
    edits[sources.getFileOffset(tokens[pair].getLocation())] = {2, chevrons};
    edits[sources.getFileOffset(tokens[pair + 1].getLocation())] = {1, ""};
  };
  bool inLaunch = false;
  for (size_t at = 1; at + 2 < tokens.size(); ++at) {
    const Token &before = tokens[at - 1], &token = tokens[at], &next = tokens[at + 1];
    if (before.is(tok::raw_identifier) && before.getRawIdentifier() == "operator")
      continue;
    if (token.is(tok::lessless) && next.is(tok::less)) {
      join(at, "<<<");
      inLaunch = true;
    } else if (inLaunch && token.is(tok::greatergreater) && next.is(tok::greater) &&
               tokens[at + 2].is(tok::l_paren)) {
      join(at, ">>>");
      inLaunch = false;
    } else if (token.isOneOf(tok::lesslessless, tok::greatergreatergreater, tok::semi)) {
      inLaunch = token.is(tok::lesslessless);
    }
  }
  return edits;
}

/// Removes the `#pragma unroll` on the line of `offset` or the last line of code before it.
Edits dropUnrollPragma(StringRef text, size_t offset) {
  static const llvm::Regex pragma("^[ \t]*#[ \t]*pragma[ \t]+(no)?unroll");
  size_t end = std::min(text.find('\n', offset), text.size());
  for (unsigned codeLines = 0; codeLines < 2 && end != StringRef::npos;) {
    const size_t lineBreak = text.rfind('\n', end);
    const StringRef line = text.slice(lineBreak + 1, end);
    if (pragma.match(line))
      return {{lineBreak + 1, {line.size(), ""}}};
    codeLines += !line.trim().empty() && !line.trim().starts_with("//");
    end = lineBreak;
  }
  return {};
}

Edits cureFor(const Diagnostic &error, FileID file, size_t offset) {
  const SourceManager &sources = error.getSourceManager();
  switch (error.getID()) {
  case diag::err_expected_expression:
    return joinChevrons(sources, file);
  case diag::err_typename_missing:
    return {{offset, {0, "typename "}}};
  case diag::err_missing_dependent_template_keyword:
  case diag::err_template_kw_missing:
    return {{offset, {0, "template "}}};
  // nvcc ignores a pragma that has no loop, or a count below one.
  case diag::err_pragma_loop_precedes_nonloop:
  case diag::err_requires_positive_value:
    return dropUnrollPragma(sources.getBufferData(file), offset);
  default:
    return {};
  }
}

} // namespace

void SourceRepairs::consider(const Diagnostic &error) {
  if (error.getLocation().isInvalid())
    return;
  const SourceManager &sources = error.getSourceManager();
  const auto [file, offset] = sources.getDecomposedSpellingLoc(error.getLocation());
  const OptionalFileEntryRef entry = sources.getFileEntryRefForID(file);
  Edits edits = entry ? cureFor(error, file, offset) : Edits();
  if (edits.empty())
    return;
  // A file that is known already is the very text that Clang is reading.
  files_.try_emplace(entry->getName().str(), File{sources.getBufferData(file).str(), {}})
      .first->second.pending.merge(edits);
}

bool SourceRepairs::mayCure(unsigned diagnosticId) {
  return llvm::is_contained<unsigned>({diag::err_typename_missing, diag::err_template_kw_missing,
                                       diag::err_pragma_loop_precedes_nonloop,
                                       diag::err_requires_positive_value},
                                      diagnosticId);
}

bool SourceRepairs::apply() {
  bool changed = false;
  for (auto &[name, file] : files_) {
    for (const auto &[offset, edit] : llvm::reverse(file.pending))
      file.text.replace(offset, edit.length, edit.replacement);
    changed |= !std::exchange(file.pending, {}).empty();
  }
  return changed;
}

void SourceRepairs::substitute(PreprocessorOptions &options) const {
  for (const auto &[name, file] : files_)
    options.addRemappedFile(name, llvm::MemoryBuffer::getMemBufferCopy(file.text, name).release());
}

} // namespace hone::dialect
