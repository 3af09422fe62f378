#include "dialect/source_text.h"

#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Sema.h>

using namespace clang;

namespace hone::dialect {
namespace {

bool isWord(const Token &token, StringRef word) {
  return token.is(tok::raw_identifier) && token.getRawIdentifier() == word;
}

} // namespace

SourceText::SourceText(const Sema &sema, SourceLocation place) : SourceText(sema.getPreprocessor(), place) {}

SourceText::SourceText(const Preprocessor &preprocessor, SourceLocation place) : preprocessor_(preprocessor) {
  const SourceManager &sources = preprocessor.getSourceManager();
  place = sources.getSpellingLoc(place);
  const FileID file = sources.getFileID(place);
  Lexer lexer(file, sources.getBufferOrFake(file), sources, preprocessor.getLangOpts());
  do
    lexer.LexFromRawLexer(tokens_.emplace_back());
  while (tokens_.back().isNot(tok::eof));
  here_ = llvm::partition_point(tokens_, [&](const Token &token) { return token.getLocation() < place; }) -
          tokens_.begin();
}

Edits SourceText::joinChevrons() const {
  Edits edits;
  const auto join = [&](size_t pair, const char *chevrons) {
    edits.insert(edits.end(), {replacement(at(pair), chevrons), replacement(at(pair + 1), "")});
  };
  bool inLaunch = false;
  for (size_t index = 1; index < tokens_.size(); ++index) {
    const Token &token = at(index), &next = at(index + 1);
    if (isWord(at(index - 1), "operator"))
      continue;
    if (token.is(tok::lessless) && next.is(tok::less)) {
      join(index, "<<<");
      inLaunch = true;
    } else if (inLaunch && token.is(tok::greatergreater) && next.is(tok::greater) &&
               at(index + 2).is(tok::l_paren)) {
      join(index, ">>>");
      inLaunch = false;
    } else if (token.isOneOf(tok::lesslessless, tok::greatergreatergreater, tok::semi)) {
      inLaunch = token.is(tok::lesslessless);
    }
  }
  return edits;
}

Edits SourceText::nameLaunchShape() const {
  if (at(here_).isNot(tok::l_brace) || !at(here_ - 1).isOneOf(tok::lesslessless, tok::comma))
    return {};
  size_t opening = here_;
  while (opening > 0 && !at(opening).isOneOf(tok::lesslessless, tok::greatergreatergreater, tok::semi))
    --opening;
  if (at(opening).isNot(tok::lesslessless))
    return {};
  // Clang skips the rest of a launch after its first error.
  Edits edits;
  for (size_t index = opening + 1; !at(index).isOneOf(tok::greatergreatergreater, tok::semi, tok::eof);
       index = pastBrackets(index))
    if (at(index).is(tok::l_brace) && at(index - 1).isOneOf(tok::lesslessless, tok::comma))
      edits.push_back(insertion(at(index).getLocation(), "dim3"));
  return edits;
}

Edits SourceText::dropRepeatedParameters() const {
  // The names in the list that begins at `index`, which is left at its end.
  const auto namesIn = [&](size_t &index) {
    SmallVector<StringRef> names;
    while (at(++index).isOneOf(tok::raw_identifier, tok::comma))
      if (at(index).is(tok::raw_identifier) && at(index + 1).isOneOf(tok::comma, tok::greater))
        names.push_back(at(index).getRawIdentifier());
    return names;
  };
  size_t parameters = here_, end = here_ + 1;
  while (parameters > 0 && !isWord(at(parameters - 1), "template"))
    --parameters;
  const SmallVector<StringRef> arguments = namesIn(end);
  if (at(here_ + 1).isNot(tok::less) || arguments != namesIn(parameters) ||
      at(parameters).isNot(tok::greater) || end != here_ + 1 + 2 * arguments.size())
    return {};
  Edits edits;
  for (size_t index = here_ + 1; index <= end; ++index)
    edits.push_back(replacement(at(index), ""));
  return edits;
}

Edits SourceText::sizeVoidAsChar() const {
  return at(here_ + 1).is(tok::l_paren) && isWord(at(here_ + 2), "void") && at(here_ + 3).is(tok::r_paren)
             ? Edits{replacement(at(here_ + 2), "char")}
             : Edits();
}

Edits SourceText::selectGccBranch() const {
  Edits edits;
  // The number of conditionals that have ended between a directive and this place.
  unsigned ended = 0;
  for (size_t index = here_; index-- > 0;) {
    if (at(index).isNot(tok::hash) || !at(index).isAtStartOfLine() ||
        at(index + 1).isNot(tok::raw_identifier))
      continue;
    const StringRef directive = at(index + 1).getRawIdentifier();
    const bool opens = directive.starts_with("if");
    if (directive == "endif" || ended > 0) {
      ended += (directive == "endif") - opens;
      continue;
    }
    const bool hasCondition = opens || directive.starts_with("elif");
    for (size_t word = index + 2; hasCondition && word < here_ && !at(word).isAtStartOfLine(); ++word)
      if (at(word).is(tok::raw_identifier) && at(word).getRawIdentifier().starts_with("__clang"))
        edits.push_back(insertion(at(word).getLocation(), undefinedPrefix));
      else if (testsGccVersion(word))
        edits.push_back(replacement(at(word), gccVersionMacro));
    if (opens && !edits.empty())
      break;
  }
  return edits;
}

Edits SourceText::assertGccVersion() const {
  size_t keyword = here_;
  while (keyword > 0 && !isWord(at(keyword), "static_assert") && at(keyword).isNot(tok::semi))
    --keyword;
  Edits edits;
  if (isWord(at(keyword), "static_assert"))
    for (size_t word = keyword, end = pastBrackets(keyword + 1); word < end; ++word)
      if (testsGccVersion(word))
        edits.push_back(replacement(at(word), gccVersionMacro));
  return edits;
}

bool SourceText::isDeclaredWith(StringRef specifier) const {
  for (size_t index = here_; index > 0 && !at(index).isOneOf(tok::semi, tok::l_brace, tok::r_brace); --index)
    if (isWord(at(index), specifier))
      return true;
  return false;
}

bool SourceText::isZero() const { return isZero(at(here_)); }

Edits SourceText::dropUnrollPragma(unsigned skip) const {
  unsigned lines = 0;
  for (size_t index = here_ + 1; index-- > 0 && lines < 2 + skip;) {
    const bool directive = at(index).is(tok::hash) && isWord(at(index + 1), "pragma") &&
                           (isWord(at(index + 2), "unroll") || isWord(at(index + 2), "nounroll"));
    if (directive && skip-- == 0)
      return {replacement(at(index + 1), "pragma nv_ignored")};
    if (index < here_ && isUnrollMacro(at(index)) && skip-- == 0)
      return {replacement(at(index), "")};
    lines += at(index).isAtStartOfLine() && !directive;
  }
  return {};
}

Edits SourceText::leaveUnconstructed() const {
  if (at(here_).isNot(tok::raw_identifier))
    return {};
  const StringRef name = at(here_).getRawIdentifier();
  const char *attribute = " __attribute__((hone_unconstructed))";
  size_t end = here_ + 1;
  while (at(end).is(tok::l_square))
    end = pastBrackets(end);
  const size_t semicolon = endOfStatement(end);
  if (!at(end).isOneOf(tok::comma, tok::semi) || at(semicolon).isNot(tok::semi))
    return {};
  if (end > here_ + 1)
    return {insertion(at(end).getLocation(), attribute)};
  return {replacement(at(here_), "__hone_" + name + "[1]" + attribute),
          insertion(at(semicolon).getEndLoc(),
                    " __attribute__((unused)) auto &" + name + " = __hone_" + name + "[0];")};
}

Edits SourceText::dropDeviceBesideShared() const {
  const bool shared = isWord(at(here_ - 1), "__shared__") || isWord(at(here_ + 1), "__shared__");
  return shared && isWord(at(here_), "__device__") ? Edits{replacement(at(here_), "")} : Edits();
}

Edits SourceText::addHostSide() const {
  if (at(here_).is(tok::l_square))
    return {insertion(at(pastBrackets(here_)).getLocation(), " __host__ ")};
  if (at(here_).is(tok::raw_identifier) && at(here_ - 1).isNot(tok::coloncolon))
    return {insertion(at(here_).getLocation(), "__host__ ")};
  return {};
}

Edits SourceText::widenPrintf() const {
  size_t name = here_ + isWord(at(here_), "std");
  name += at(name).is(tok::coloncolon);
  return isWord(at(name), "printf") ? Edits{replacement(at(name), "__hone_printf")} : Edits();
}

Edits SourceText::separateOperands() const {
  const bool between =
      at(here_ - 1).is(tok::r_paren) && at(here_).is(tok::string_literal) && at(here_ + 1).is(tok::l_paren);
  return between ? Edits{insertion(at(here_).getLocation(), ",")} : Edits();
}

Edits SourceText::initializeVariableArray() const {
  size_t name = here_ - 1;
  for (int depth = 1; name > 0 && (depth > 0 || at(name).is(tok::r_square)); --name)
    depth += at(name).is(tok::r_square) - at(name).is(tok::l_square);
  size_t first = name + 1;
  while (at(first).is(tok::l_square))
    first = pastBrackets(first);
  const size_t brace = first + at(first).is(tok::equal), end = pastBrackets(brace),
               semicolon = endOfStatement(end);
  if (at(name).isNot(tok::raw_identifier) || at(brace).isNot(tok::l_brace) || at(semicolon).isNot(tok::semi))
    return {};
  const std::string array = at(name).getRawIdentifier().str(), zeroing = " __hone_zero(" + array + ");";
  Edits edits;
  for (size_t index = first; index < end; ++index)
    if (at(index).isOneOf(tok::equal, tok::l_brace, tok::r_brace, tok::comma) || isZero(at(index)))
      edits.push_back(replacement(at(index), ""));
    else if (end == semicolon && first == pastBrackets(name + 1))
      return {insertion(at(first).getLocation(), Twine(";") + zeroing + " __hone_elements_of(" + array +
                                                     (first == brace ? ") = " : ") "))};
    else
      return {};
  edits.push_back(insertion(at(semicolon).getEndLoc(), zeroing));
  return edits;
}

Edits SourceText::addSideToInstantiation() const {
  for (size_t index = here_; index > 0 && !at(index).isOneOf(tok::semi, tok::r_brace); --index)
    if (isWord(at(index), "template") && at(index + 1).isNot(tok::less)) {
      const Token &next = at(index + 1);
      if (isWord(next, "__hone_both"))
        return {};
      return {isWord(next, "__hone_device") ? replacement(next, "__hone_both")
                                            : insertion(at(index).getEndLoc(), " __hone_device")};
    }
  return {};
}

bool SourceText::castsToFixedType(StringRef alias) const {
  // The forms are `(T)x`, `T(x)` and `reinterpret_cast<T>(x)`.
  const auto isFixed = [&](const Token &token) {
    return token.isNot(tok::raw_identifier) || isWord(token, alias) || isWord(token, "std") ||
           preprocessor_.getIdentifierInfo(token.getRawIdentifier())->isKeyword(preprocessor_.getLangOpts());
  };
  size_t index = here_ + at(here_).is(tok::l_paren);
  for (; !at(index).isOneOf(tok::l_paren, tok::r_paren, tok::eof); ++index)
    if (!isFixed(at(index)) || isWord(at(index), "decltype") || isWord(at(index), "__typeof__"))
      return false;
  return true;
}

size_t SourceText::pastBrackets(size_t index) const {
  int depth = 0;
  do
    depth += at(index).isOneOf(tok::l_square, tok::l_paren, tok::l_brace) -
             at(index).isOneOf(tok::r_square, tok::r_paren, tok::r_brace);
  while (at(++index).isNot(tok::eof) && depth > 0);
  return index;
}

size_t SourceText::endOfStatement(size_t index) const {
  while (!at(index).isOneOf(tok::semi, tok::eof, tok::hash, tok::r_paren, tok::r_brace))
    index = pastBrackets(index);
  return index;
}

bool SourceText::testsGccVersion(size_t index) const {
  return isWord(at(index), "__GNUC__") &&
         at(index + 1).isOneOf(tok::less, tok::lessequal, tok::greater, tok::greaterequal, tok::equalequal,
                               tok::star);
}

bool SourceText::isUnrollMacro(const Token &token) const {
  const MacroInfo *macro =
      token.is(tok::raw_identifier)
          ? preprocessor_.getMacroInfo(preprocessor_.getIdentifierInfo(token.getRawIdentifier()))
          : nullptr;
  const ArrayRef<Token> body = macro && macro->isObjectLike() ? macro->tokens() : ArrayRef<Token>();
  return body.size() == 4 && preprocessor_.getSpelling(body[0]) == "_Pragma" &&
         StringRef(preprocessor_.getSpelling(body[2])).starts_with("\"unroll");
}

bool SourceText::isZero(const Token &token) const {
  const std::string spelling = preprocessor_.getSpelling(token);
  return llvm::is_contained({"false", "nullptr", "NULL", "'\\0'"}, spelling) ||
         (token.is(tok::numeric_constant) && spelling.find_first_not_of("0.xfFuUlL") == std::string::npos &&
          (spelling.find('x') == std::string::npos || spelling.find_first_of("fF") == std::string::npos));
}

} // namespace hone::dialect
