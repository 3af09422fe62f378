#include "dialect/pragmas.h"

#include "dialect/warnings/nvcc_warnings.h"

#include <clang/Lex/Pragma.h>
#include <clang/Lex/Preprocessor.h>

namespace hone::dialect {
namespace {

using namespace clang;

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
