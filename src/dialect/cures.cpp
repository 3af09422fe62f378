#include "dialect/cures.h"

#include "support/text.h"

#include <clang/Basic/Cuda.h>
#include <clang/Basic/DiagnosticParse.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Basic/ParsedAttrInfo.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Sema.h>
#include <llvm/Support/Regex.h>

namespace hone::dialect {
namespace {

using namespace clang;

FixItHint insertion(SourceLocation place, const Twine &text) {
  return FixItHint::CreateInsertion(place, text.str());
}

FixItHint replacement(const Token &token, const Twine &text) {
  return FixItHint::CreateReplacement(CharSourceRange::getCharRange(token.getLocation(), token.getEndLoc()),
                                      text.str());
}

bool isWord(const Token &token, StringRef word) {
  return token.is(tok::raw_identifier) && token.getRawIdentifier() == word;
}

/// The tokens of the file in which a diagnostic's place is spelt, before preprocessing.
class Text {
public:
  Text(const Sema &sema, SourceLocation place) : sema_(sema) {
    const SourceManager &sources = sema.getSourceManager();
    place = sources.getSpellingLoc(place);
    const FileID file = sources.getFileID(place);
    Lexer lexer(file, sources.getBufferOrFake(file), sources, sema.getLangOpts());
    do
      lexer.LexFromRawLexer(tokens_.emplace_back());
    while (tokens_.back().isNot(tok::eof));
    here_ = llvm::partition_point(tokens_, [&](const Token &token) { return token.getLocation() < place; }) -
            tokens_.begin();
  }

  /// `kernel << <grid, block >> > (x)`, which is how some editors format a launch.
  Edits joinChevrons() const {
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

  /// Removes an unroll pragma: the nearest on this line or the one before, or with `skip` the one before
  /// that.
  Edits dropUnrollPragma(unsigned skip) const {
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

  /// nvcc runs no constructor of a __shared__ variable. Clang can leave an array unconstructed, so `T x;`
  /// becomes an array of one and a reference to its element.
  Edits leaveUnconstructed() const {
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

  /// `__device__ __shared__ int x;` in a function, where __device__ says nothing.
  Edits dropDeviceBesideShared() const {
    const bool shared = isWord(at(here_ - 1), "__shared__") || isWord(at(here_ + 1), "__shared__");
    return shared && isWord(at(here_), "__device__") ? Edits{replacement(at(here_), "")} : Edits();
  }

  /// Host code may ask for the type of a call of a __device__ function or lambda, whose place this is.
  Edits showToHost() const {
    if (at(here_).is(tok::l_square))
      return {insertion(at(pastBrackets(here_)).getLocation(), " __host__ ")};
    if (at(here_).is(tok::raw_identifier) && at(here_ - 1).isNot(tok::coloncolon))
      return {insertion(at(here_).getLocation(), "__host__ ")};
    return {};
  }

  /// Sends this call of printf to the one that takes structures. An overload would make its address
  /// ambiguous.
  Edits widenPrintf() const {
    size_t name = here_ + isWord(at(here_), "std");
    name += at(name).is(tok::coloncolon);
    return isWord(at(name), "printf") ? Edits{replacement(at(name), "__hone_printf")} : Edits();
  }

  /// `"r"(a) "l"(b)` in an asm statement.
  Edits separateOperands() const {
    const bool between =
        at(here_ - 1).is(tok::r_paren) && at(here_).is(tok::string_literal) && at(here_ + 1).is(tok::l_paren);
    return between ? Edits{insertion(at(here_).getLocation(), ",")} : Edits();
  }

  /// `T a[n] = {0};`, with a variable n. The place is that of n.
  Edits zeroVariableArray() const {
    size_t name = here_ - 1;
    for (int depth = 1; name > 0 && (depth > 0 || at(name).is(tok::r_square)); --name)
      depth += at(name).is(tok::r_square) - at(name).is(tok::l_square);
    size_t first = name + 1;
    while (at(first).is(tok::l_square))
      first = pastBrackets(first);
    const size_t brace = first + at(first).is(tok::equal), end = pastBrackets(brace),
                 semicolon = endOfStatement(end);
    if (at(name).isNot(tok::raw_identifier) || at(brace).isNot(tok::l_brace) ||
        at(semicolon).isNot(tok::semi))
      return {};
    Edits edits;
    for (size_t index = first; index < end; ++index) {
      if (!at(index).isOneOf(tok::equal, tok::l_brace, tok::r_brace, tok::comma) && !isZero(at(index)))
        return {};
      edits.push_back(replacement(at(index), ""));
    }
    edits.push_back(insertion(at(semicolon).getEndLoc(), " __builtin_memset(" + at(name).getRawIdentifier() +
                                                             ", 0, sizeof " + at(name).getRawIdentifier() +
                                                             ");"));
    return edits;
  }

  /// An explicit instantiation must repeat its template's sides. The first try is the device, the second
  /// both.
  Edits addSideToInstantiation() const {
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

private:
  const Token &at(size_t index) const { return tokens_[std::min(index, tokens_.size() - 1)]; }

  size_t pastBrackets(size_t index) const {
    int depth = 0;
    do
      depth += at(index).isOneOf(tok::l_square, tok::l_paren, tok::l_brace) -
               at(index).isOneOf(tok::r_square, tok::r_paren, tok::r_brace);
    while (at(++index).isNot(tok::eof) && depth > 0);
    return index;
  }

  size_t endOfStatement(size_t index) const {
    while (!at(index).isOneOf(tok::semi, tok::eof, tok::hash, tok::r_paren, tok::r_brace))
      index = pastBrackets(index);
    return index;
  }

  bool isUnrollMacro(const Token &token) const {
    Preprocessor &preprocessor = sema_.getPreprocessor();
    const MacroInfo *macro =
        token.is(tok::raw_identifier)
            ? preprocessor.getMacroInfo(preprocessor.getIdentifierInfo(token.getRawIdentifier()))
            : nullptr;
    const ArrayRef<Token> body = macro && macro->isObjectLike() ? macro->tokens() : ArrayRef<Token>();
    return body.size() == 4 && preprocessor.getSpelling(body[0]) == "_Pragma" &&
           StringRef(preprocessor.getSpelling(body[2])).starts_with("\"unroll");
  }

  bool isZero(const Token &token) const {
    const std::string spelling = Lexer::getSpelling(token, sema_.getSourceManager(), sema_.getLangOpts());
    return llvm::is_contained({"false", "nullptr", "NULL", "'\\0'"}, spelling) ||
           (token.is(tok::numeric_constant) && spelling.find_first_not_of("0.xfFuUlL") == std::string::npos &&
            (spelling.find('x') == std::string::npos || spelling.find_first_of("fF") == std::string::npos));
  }

  const Sema &sema_;
  std::vector<Token> tokens_;
  size_t here_;
};

/// Puts `before` and a closing parenthesis round the expressions that a diagnostic highlights.
Edits wrap(ArrayRef<CharSourceRange> ranges, StringRef before, const Sema &sema) {
  Edits edits;
  for (CharSourceRange range : ranges) {
    const SourceManager &sources = sema.getSourceManager();
    CharSourceRange written = Lexer::makeFileCharRange(range, sources, sema.getLangOpts());
    // A part of a macro's body is mended where it is defined.
    if (written.isInvalid() && sources.getFileID(range.getBegin()) == sources.getFileID(range.getEnd()))
      written = Lexer::getAsCharRange(
          SourceRange(sources.getSpellingLoc(range.getBegin()), sources.getSpellingLoc(range.getEnd())),
          sources, sema.getLangOpts());
    if (written.isInvalid())
      return {};
    edits.insert(edits.end(), {insertion(written.getBegin(), before), insertion(written.getEnd(), ")")});
  }
  return edits;
}

/// The use of `macro` that `place` comes from.
SourceLocation whereNamed(SourceLocation place, StringRef macro, const Sema &sema) {
  const SourceManager &sources = sema.getSourceManager();
  while (place.isMacroID()) {
    const bool found = Lexer::getImmediateMacroName(place, sources, sema.getLangOpts()) == macro;
    place = sources.getImmediateMacroCallerLoc(place);
    if (found)
      break;
  }
  return place;
}

/// Hone 0.1.0 declared the driver API in every source, which nvcc does not.
Edits includeDriverApi(SourceLocation place, Sema &sema) {
  constexpr StringRef directive = "#include <cuda.h>\n#line 1\n";
  const SourceManager &sources = sema.getSourceManager();
  const StringRef name(sources.getCharacterData(place),
                       Lexer::MeasureTokenLength(place, sources, sema.getLangOpts()));
  const StringRef source = sources.getBufferData(sources.getMainFileID());
  if (!llvm::Regex("^(CU([a-z_]|DA_)|cu[A-Z])").match(name) || source.contains(directive) ||
      sema.getPreprocessor().isMacroDefined("__cuda_cuda_h__"))
    return {};
  const int start = source.starts_with(byteOrderMark) ? byteOrderMark.size() : 0;
  return {
      insertion(sources.getLocForStartOfFile(sources.getMainFileID()).getLocWithOffset(start), directive)};
}

bool refusesPrintfArgument(const Diagnostic &diagnostic) {
  llvm::SmallString<128> text;
  diagnostic.FormatDiagnostic(text);
  return text.str().contains("non-scalar arg to printf");
}

/// Clang's own spelling wants the word `static`, which a __shared__ variable need not have.
struct UnconstructedAttribute : ParsedAttrInfo {
  static constexpr Spelling spelling{AttributeCommonInfo::AS_GNU, "hone_unconstructed"};
  UnconstructedAttribute() { Spellings = spelling; }

  AttrHandling handleDeclAttribute(Sema &sema, Decl *declaration, const ParsedAttr &) const override {
    declaration->addAttr(LoaderUninitializedAttr::CreateImplicit(sema.getASTContext()));
    return AttributeApplied;
  }
};

const ParsedAttrInfoRegistry::Add<UnconstructedAttribute> registration("hone_unconstructed", "");

} // namespace

StringRef portableFixFor(const Diagnostic &error) {
  switch (error.getID()) {
  case diag::err_variable_object_no_init:
    return "only `= {0}` is supported here; write `T a[n] = {0};` and then assign the first elements";
  case diag::err_builtin_fn_use:
    return "to take its address, wrap it in a __device__ function";
  case diag::err_dynamic_var_init:
    return "give the type a constexpr or an empty constructor, or copy the value with cudaMemcpyToSymbol";
  case diag::err_cuda_nonstatic_constdev:
    return "remove the attribute from a parameter; write `static` before it on a local variable";
  default:
    return {};
  }
}

Edits cureFor(const Diagnostic &diagnostic, SourceLocation lastError, Sema &sema) {
  const SourceLocation place = sema.getSourceManager().getSpellingLoc(diagnostic.getLocation());
  const ArrayRef<CharSourceRange> ranges = diagnostic.getRanges();
  switch (diagnostic.getID()) {
  case diag::err_expected_expression:
    return Text(sema, place).joinChevrons();
  case diag::err_expected:
    return Text(sema, place).separateOperands();
  case diag::err_typename_missing:
    return {insertion(place, "typename ")};
  case diag::err_missing_dependent_template_keyword:
  case diag::err_template_kw_missing:
    return {insertion(place, "template ")};
  // nvcc ignores a pragma that has no loop or a count below one, and the first of two.
  case diag::err_pragma_loop_precedes_nonloop:
  case diag::err_requires_positive_value:
    return Text(sema, place).dropUnrollPragma(0);
  case diag::err_pragma_loop_compatibility:
    return Text(sema, place).dropUnrollPragma(1);
  case diag::err_shared_var_init:
    return sema.getCurFunctionDecl() ? Text(sema, place).leaveUnconstructed() : Edits();
  case diag::err_cuda_nonstatic_constdev:
    return Text(sema, whereNamed(diagnostic.getLocation(), "__device__", sema)).dropDeviceBesideShared();
  case diag::err_variable_object_no_init:
    return Text(sema, sema.getSourceManager().getFileLoc(diagnostic.getLocation())).zeroVariableArray();
  case diag::note_cuda_ovl_candidate_target_mismatch:
    return Text(sema, lastError).addSideToInstantiation();
  case diag::note_ovl_candidate_bad_target:
    if (!sema.isUnevaluatedContext() || sema.getSourceManager().isInSystemHeader(place) ||
        diagnostic.getRawArg(3) != static_cast<uint64_t>(CUDAFunctionTarget::Device))
      return {};
    return Text(sema, place).showToHost();
  case diag::err_typecheck_pointer_arith_void_type:
    return wrap(ranges, "__hone_bytes(", sema);
  case diag::err_bad_reinterpret_cast_small_int:
    return wrap(ranges.take_back(), "(unsigned long)(", sema);
  case diag::err_typecheck_ordered_comparison_of_pointer_and_zero:
    return wrap(ranges, "(unsigned long)(", sema);
  case diag::err_undeclared_var_use:
  case diag::err_undeclared_var_use_suggest:
  case diag::err_unknown_typename:
  case diag::err_unknown_typename_suggest:
    return includeDriverApi(place, sema);
  default:
    return refusesPrintfArgument(diagnostic) ? Text(sema, place).widenPrintf() : Edits();
  }
}

} // namespace hone::dialect
