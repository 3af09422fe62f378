#include "dialect/pragmas.h"

#include <clang/Lex/Pragma.h>
#include <clang/Lex/Preprocessor.h>

namespace hone::dialect {
namespace {

using namespace clang;

struct Warning {
  std::string_view number, name;
  std::vector<std::string_view> clangNames;
};

const Warning warnings[] = {
    {"1", "last_line_incomplete", {"newline-eof"}},
    {"9", "nested_comment", {"comment"}},
    {"39", "divide_by_zero", {"division-by-zero"}},
    {"61", "integer_overflow", {"integer-overflow"}},
    {"62", "negative_shift_count", {"shift-count-negative"}},
    {"63", "shift_count_too_large", {"shift-count-overflow"}},
    {"68", "integer_sign_change", {"sign-conversion"}},
    {"69", "integer_truncated", {"constant-conversion"}},
    {"111", "code_is_unreachable", {"unreachable-code"}},
    {"117", "no_value_returned_in_non_void_function", {"return-mismatch"}},
    {"128", "loop_not_reachable", {"unreachable-code"}},
    {"161", "unrecognized_pragma", {"unknown-pragmas"}},
    {"174", "expr_has_no_effect", {"unused-value"}},
    {"175", "subscript_out_of_range", {"array-bounds"}},
    {"177",
     "declared_but_not_referenced",
     {"unused-variable", "unused-function", "unused-label", "unused-local-typedef"}},
    {"179", "mod_by_zero", {"division-by-zero"}},
    {"181", "printf_arg_mismatch", {"format"}},
    {"186", "unsigned_compare_with_zero", {"tautological-unsigned-zero-compare"}},
    {"187", "assign_where_compare_meant", {"parentheses"}},
    {"224", "too_few_printf_args", {"format-insufficient-args"}},
    {"225", "too_many_printf_args", {"format-extra-args"}},
    {"549", "used_before_set", {"uninitialized"}},
    {"550", "set_but_not_used", {"unused-but-set-variable", "unused-but-set-parameter"}},
    {"611", "partial_override", {"overloaded-virtual"}},
    {"815", "useless_type_qualifier_on_return_type", {"ignored-qualifiers"}},
    {"940", "implicit_return_from_non_void_function", {"return-type"}},
    {"997", "virtual_function_decl_hidden", {"overloaded-virtual"}},
    {"1056", "returning_ptr_to_local_variable", {"return-stack-address"}},
    {"1097", "unrecognized_attribute", {"unknown-attributes"}},
    {"1215", "deprecated_entity", {"deprecated-declarations"}},
    {"1427", "offset_in_non_POD_nonstandard", {"invalid-offsetof"}},
    {"1444", "deprecated_entity_with_custom_message", {"deprecated-declarations"}},
    {"1675", "unrecognized_gcc_pragma", {"unknown-pragmas"}},
    {"2361", "narrowing_conversion", {"c++11-narrowing"}},
    {"2464", "deprecated_string_conv", {"writable-strings"}},
    // Uses of the host's functions and variables. See wrong_side_calls.cpp.
    {"20011", "", {"user-defined-warnings"}},
    {"20014", "", {"user-defined-warnings"}},
    {"20094", "", {"user-defined-warnings"}},
    {"20095", "", {"user-defined-warnings"}},
    {"20096", "", {"user-defined-warnings"}},
};

void warn(Preprocessor &preprocessor, SourceLocation place, const Twine &text) {
  DiagnosticsEngine &engine = preprocessor.getDiagnostics();
  if (!preprocessor.getSourceManager().isInSystemHeader(place) && !engine.getIgnoreAllWarnings())
    engine.Report(place, engine.getCustomDiagID(DiagnosticsEngine::Warning, "%0")) << text.str();
}

/// Reads the rest of a pragma: names and numbers, with commas or an equals sign between them.
std::vector<std::string> readWords(Preprocessor &preprocessor) {
  std::vector<std::string> words;
  Token token;
  for (preprocessor.LexUnexpandedToken(token); token.isNot(tok::eod); preprocessor.LexUnexpandedToken(token))
    if (!token.isOneOf(tok::comma, tok::equal))
      words.push_back(preprocessor.getSpelling(token));
  return words;
}

class SeverityPragma : public PragmaHandler {
public:
  /// No severity means the one that the file began with.
  SeverityPragma(StringRef name, std::optional<diag::Severity> severity)
      : PragmaHandler(name), severity_(severity) {}

private:
  void HandlePragma(Preprocessor &preprocessor, PragmaIntroducer, Token &name) override {
    const SourceLocation place = name.getLocation();
    for (const std::string &word : readWords(preprocessor)) {
      const auto groups = clangWarningsFor(word);
      if (groups.empty() && severity_ == diag::Severity::Error)
        warn(preprocessor, place,
             "Hone has no warning that stands for " + word + ", so it cannot be an error");
      for (const std::string_view group : groups)
        set(preprocessor, group, place);
    }
  }

  void set(Preprocessor &preprocessor, StringRef group, SourceLocation place) const {
    DiagnosticsEngine &engine = preprocessor.getDiagnostics();
    const SourceManager &sources = preprocessor.getSourceManager();
    SmallVector<diag::kind> members;
    engine.getDiagnosticIDs()->getDiagnosticsInGroup(diag::Flavor::WarningOrError, group, members);
    for (const diag::kind member : members) {
      const auto first =
          engine.getDiagnosticLevel(member, sources.getLocForStartOfFile(sources.getMainFileID()));
      const diag::Severity original = first == DiagnosticsEngine::Ignored   ? diag::Severity::Ignored
                                      : first == DiagnosticsEngine::Warning ? diag::Severity::Warning
                                                                            : diag::Severity::Error;
      engine.setSeverity(member, severity_.value_or(original), place);
    }
  }

  std::optional<diag::Severity> severity_;
};

class StackPragma : public PragmaHandler {
public:
  StackPragma() : PragmaHandler("nv_diagnostic") {}

private:
  void HandlePragma(Preprocessor &preprocessor, PragmaIntroducer, Token &name) override {
    const SourceLocation place = name.getLocation();
    const std::vector<std::string> words = readWords(preprocessor);
    if (words == std::vector<std::string>{"push"})
      preprocessor.getDiagnostics().pushMappings(place);
    else if (words != std::vector<std::string>{"pop"} || !preprocessor.getDiagnostics().popMappings(place))
      warn(preprocessor, place, "expected push, or a pop that matches one");
  }
};

class AbiPragma : public PragmaHandler {
public:
  AbiPragma() : PragmaHandler("nv_abi") {}

private:
  void HandlePragma(Preprocessor &preprocessor, PragmaIntroducer, Token &name) override {
    warn(preprocessor, name.getLocation(),
         "#pragma nv_abi has no effect; build the caller and the callee with the same compiler");
  }
};

/// nvcc preprocesses to text and reads that again, so `#define UNROLL #pragma unroll` works there. This gives
/// such a macro the body `_Pragma("unroll")`.
class PragmasInMacros : public PPCallbacks {
public:
  explicit PragmasInMacros(Preprocessor &preprocessor) : preprocessor_(preprocessor) {}

private:
  void MacroDefined(const Token &name, const MacroDirective *directive) override {
    const MacroInfo &macro = *directive->getMacroInfo();
    const ArrayRef<Token> body = macro.tokens();
    if (!macro.isObjectLike() || body.size() < 3 || body[0].isNot(tok::hash) ||
        preprocessor_.getSpelling(body[1]) != "pragma")
      return;
    std::string text;
    for (const Token &token : body.drop_front(2))
      text += (token.hasLeadingSpace() && !text.empty() ? " " : "") + preprocessor_.getSpelling(token);
    Token whole;
    whole.startToken();
    preprocessor_.CreateString("_Pragma(\"" + Lexer::Stringify(text) + "\")", whole);
    // Clang lets a definition get its body only once.
    MacroInfo *rewritten = preprocessor_.AllocateMacroInfo(macro.getDefinitionLoc());
    rewritten->setDefinitionEndLoc(macro.getDefinitionEndLoc());
    rewritten->setIsWarnIfUnused(macro.isWarnIfUnused());
    rewritten->setTokens(tokensOf(whole), preprocessor_.getPreprocessorAllocator());
    preprocessor_.appendDefMacroDirective(name.getIdentifierInfo(), rewritten);
  }

  SmallVector<Token> tokensOf(const Token &text) const {
    const char *start = preprocessor_.getSourceManager().getCharacterData(text.getLocation());
    Lexer lexer(text.getLocation(), preprocessor_.getLangOpts(), start, start, start + text.getLength());
    SmallVector<Token> tokens;
    for (bool atEnd = false; !atEnd;)
      atEnd = lexer.LexFromRawLexer(tokens.emplace_back());
    preprocessor_.LookUpIdentifierInfo(tokens.front());
    return tokens;
  }

  Preprocessor &preprocessor_;
};

} // namespace

std::span<const std::string_view> clangWarningsFor(std::string_view nvccWarning) {
  for (const Warning &warning : warnings)
    if (nvccWarning == warning.number || nvccWarning == warning.name)
      return warning.clangNames;
  return {};
}

void addPragmaHandlers(Preprocessor &preprocessor) {
  preprocessor.AddPragmaHandler(new SeverityPragma("nv_diag_suppress", diag::Severity::Ignored));
  preprocessor.AddPragmaHandler(new SeverityPragma("nv_diag_warning", diag::Severity::Warning));
  preprocessor.AddPragmaHandler(new SeverityPragma("nv_diag_error", diag::Severity::Error));
  preprocessor.AddPragmaHandler(new SeverityPragma("nv_diag_default", std::nullopt));
  preprocessor.addPPCallbacks(std::make_unique<PragmasInMacros>(preprocessor));
  preprocessor.AddPragmaHandler(new StackPragma);
  preprocessor.AddPragmaHandler(new AbiPragma);
  // The first only thins out repeats, and the second is what a fix-it leaves of a pragma that nvcc ignores.
  for (const char *name : {"nv_diag_once", "nv_ignored"})
    preprocessor.AddPragmaHandler(new EmptyPragmaHandler(name));
}

} // namespace hone::dialect
