#include "dialect/fix_its.h"

#include "dialect/source_text.h"
#include "dialect/static_members.h"

#include <clang/Basic/Cuda.h>
#include <clang/Basic/DiagnosticAST.h>
#include <clang/Basic/DiagnosticParse.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Basic/ParsedAttrInfo.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Sema.h>

namespace hone::dialect {
namespace {

using namespace clang;

/// What stands around an operand for the macros of __hone/fix_its.h. The inner parentheses keep its commas.
constexpr StringRef addressOpening = "__hone_address((", bytesOpening = "__hone_bytes((",
                    closing = "),__hone_end)";

bool areInOneArgument(SourceLocation first, SourceLocation second, const SourceManager &sources) {
  SourceLocation parameter, other;
  return sources.isMacroArgExpansion(first, &parameter) && sources.isMacroArgExpansion(second, &other) &&
         parameter == other;
}

/// Whether `place` is in an argument that a macro also uses outside the construct at `construct`.
bool isUsedElsewhere(SourceLocation place, SourceLocation construct, const SourceManager &sources) {
  for (; sources.isMacroArgExpansion(place); place = sources.getImmediateSpellingLoc(place)) {
    if (areInOneArgument(place, construct, sources)) {
      construct = sources.getImmediateSpellingLoc(construct);
      continue;
    }
    const SourceLocation argument = sources.getImmediateSpellingLoc(place);
    unsigned uses = 0;
    SourceLocation::UIntTy end = sources.getNextLocalOffset();
    for (unsigned index = sources.local_sloc_entry_size(); index-- > 1;) {
      const SrcMgr::SLocEntry &entry = sources.getLocalSLocEntry(index);
      const unsigned length = std::exchange(end, entry.getOffset()) - entry.getOffset() - 1;
      uses += entry.isExpansion() && entry.getExpansion().isMacroArgExpansion() &&
              sources.isInSLocAddrSpace(argument, entry.getExpansion().getSpellingLoc(), length);
    }
    if (uses > 1)
      return true;
  }
  return false;
}

/// Hands the operands of the construct at `place` to a macro of __hone/fix_its.h.
Edits wrap(ArrayRef<CharSourceRange> operands, SourceLocation place, StringRef opening, const Sema &sema) {
  const SourceManager &sources = sema.getSourceManager();
  Edits edits;
  for (CharSourceRange operand : operands) {
    if (isUsedElsewhere(operand.getBegin(), place, sources))
      return {};
    // A macro that is used in another's argument has been expanded before it is put in the parameter's place.
    while (areInOneArgument(operand.getBegin(), operand.getEnd(), sources))
      operand = {{sources.getImmediateSpellingLoc(operand.getBegin()),
                  sources.getImmediateSpellingLoc(operand.getEnd())},
                 operand.isTokenRange()};
    CharSourceRange written = Lexer::makeFileCharRange(operand, sources, sema.getLangOpts());
    // A part of a macro's body is mended where it is defined.
    if (written.isInvalid() && sources.getFileID(operand.getBegin()) == sources.getFileID(operand.getEnd()))
      written = Lexer::getAsCharRange(
          SourceRange(sources.getSpellingLoc(operand.getBegin()), sources.getSpellingLoc(operand.getEnd())),
          sources, sema.getLangOpts());
    if (written.isInvalid())
      return {};
    edits.insert(edits.end(), {insertion(written.getBegin(), opening), insertion(written.getEnd(), closing)});
  }
  return edits;
}

QualType typeArgument(const Diagnostic &diagnostic, unsigned index) {
  return QualType::getFromOpaquePtr(reinterpret_cast<void *>(diagnostic.getRawArg(index)));
}

CUDAFunctionTarget sideArgument(const Diagnostic &diagnostic, unsigned index) {
  return static_cast<CUDAFunctionTarget>(diagnostic.getRawArg(index));
}

/// The edits for `(int)pointer`. Where the type is a parameter of a macro or a template, another use may need
/// the pointer.
Edits narrowAddress(const Diagnostic &diagnostic, const Sema &sema) {
  const SourceLocation place = diagnostic.getLocation();
  const auto *alias = typeArgument(diagnostic, 2)->getAs<TypedefType>();
  const bool isFixedAlias = alias && alias->getDecl()->getDeclContext()->getRedeclContext()->isFileContext();
  if ((place.isMacroID() || sema.inTemplateInstantiation()) &&
      !SourceText(sema, place).castsToFixedType(isFixedAlias ? alias->getDecl()->getName() : ""))
    return {};
  return wrap(diagnostic.getRanges().take_back(), place, addressOpening, sema);
}

/// The edits for `pointer != '\0'`, where the character stands for a null pointer.
Edits compareAddress(const Diagnostic &diagnostic, const Sema &sema) {
  const bool integerIsLeft = typeArgument(diagnostic, 0)->isIntegerType();
  const CharSourceRange integer = diagnostic.getRanges()[!integerIsLeft];
  return integer.getBegin() == integer.getEnd() && SourceText(sema, integer.getBegin()).isZero()
             ? wrap(diagnostic.getRanges()[integerIsLeft], diagnostic.getLocation(), addressOpening, sema)
             : Edits();
}

Edits fixLaunch(const SourceText &text) {
  const Edits edits = text.joinChevrons();
  return edits.empty() ? text.nameLaunchShape() : edits;
}

/// The edits that give a __device__ function the host's side too. Host code may ask for the type of a call of
/// one, and may call one that is constexpr.
Edits addHostSideTo(SourceLocation function, const Sema &sema) {
  if (sema.getSourceManager().isInSystemHeader(sema.getSourceManager().getSpellingLoc(function)))
    return {};
  const SourceText text(sema, function);
  return sema.isUnevaluatedContext() || text.isDeclaredWith("constexpr") ? text.addHostSide() : Edits();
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

bool refusesPrintfArgument(const Diagnostic &diagnostic) {
  llvm::SmallString<128> text;
  diagnostic.FormatDiagnostic(text);
  return text.str().contains("non-scalar arg to printf");
}

/// The attribute that leaves a variable unconstructed. Clang's own spelling wants the word `static`, which a
/// __shared__ variable need not have.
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
    return "only `= {0}` is supported here; write that, and then assign the first elements";
  case diag::err_bad_reinterpret_cast_small_int:
    return "cast the pointer to uintptr_t first";
  case diag::err_typecheck_ordered_comparison_of_pointer_and_zero:
    return "compare it with `!= nullptr`";
  case diag::err_typecheck_pointer_arith_void_type:
    return "cast the pointer to `char *` first";
  case diag::err_builtin_fn_use:
    return "to take its address, wrap it in a __device__ function";
  case diag::err_dynamic_var_init:
    return "give the type a constexpr or an empty constructor, or copy the value with cudaMemcpyToSymbol";
  case diag::err_cuda_nonstatic_constdev:
    return "write `static` before the attribute";
  default:
    return {};
  }
}

Edits avoidBranchForClang(SourceLocation error, const Preprocessor &preprocessor) {
  const SourceManager &sources = preprocessor.getSourceManager();
  for (;; error = sources.getImmediateMacroCallerLoc(error)) {
    const SourceLocation written = sources.getSpellingLoc(error);
    const Edits edits =
        sources.isInSystemHeader(written) ? Edits() : SourceText(preprocessor, written).selectGccBranch();
    if (!edits.empty() || error.isFileID())
      return edits;
  }
}

bool mayChangeBranch(const FixItHint &edit) {
  return edit.CodeToInsert == undefinedPrefix || edit.CodeToInsert == gccVersionMacro;
}

void hideFixIts(Token &token, Preprocessor &preprocessor) {
  if (token.isNot(tok::string_literal) || !token.getLocation().isMacroID() || !token.getLiteralData())
    return;
  const StringRef written(token.getLiteralData(), token.getLength());
  if (!written.contains("__hone_"))
    return;
  std::string text = written.str();
  for (const auto &[edit, original] : {std::pair<StringRef, StringRef>{addressOpening, ""},
                                       {bytesOpening, ""},
                                       {closing, ""},
                                       {"__hone_printf", "printf"}})
    for (size_t at = 0; (at = text.find(edit, at)) != text.npos;)
      text.replace(at, edit.size(), original);
  preprocessor.CreateString(text, token, token.getLocation(), token.getLocation());
}

Edits fixItsFor(const Diagnostic &diagnostic, SourceLocation lastError, Sema &sema) {
  const SourceLocation place = sema.getSourceManager().getSpellingLoc(diagnostic.getLocation());
  const ArrayRef<CharSourceRange> ranges = diagnostic.getRanges();
  switch (diagnostic.getID()) {
  case diag::err_expected_expression:
    return fixLaunch(SourceText(sema, place));
  case diag::err_expected:
    return SourceText(sema, place).separateOperands();
  case diag::err_typename_missing:
    return {insertion(place, "typename ")};
  case diag::err_missing_dependent_template_keyword:
  case diag::err_template_kw_missing:
    return {insertion(place, "template ")};
  // nvcc ignores a pragma that has no loop or a count below one, and the first of two.
  case diag::err_pragma_loop_precedes_nonloop:
  case diag::err_requires_positive_value:
    return SourceText(sema, place).dropUnrollPragma(0);
  case diag::err_pragma_loop_compatibility:
    return SourceText(sema, place).dropUnrollPragma(1);
  case diag::err_shared_var_init:
    return sema.getCurFunctionDecl() ? SourceText(sema, place).leaveUnconstructed() : Edits();
  // The constructor may as well be the host's.
  case diag::err_ovl_no_viable_function_in_init: {
    const SourceText text(sema, place);
    return sema.getCurFunctionDecl() && text.isDeclaredWith("__shared__") ? text.leaveUnconstructed()
                                                                          : Edits();
  }
  case diag::note_constexpr_this:
  case diag::note_constexpr_function_param_value_unknown:
  case diag::note_constexpr_ltor_non_constexpr:
  case diag::note_constexpr_var_init_non_constant:
    return isUsedElsewhere(diagnostic.getLocation(), lastError, sema.getSourceManager())
               ? Edits()
               : nameStaticMember(diagnostic, sema);
  case diag::err_static_assert_failed:
  case diag::err_static_assert_requirement_failed:
    return SourceText(sema, whereNamed(diagnostic.getLocation(), "__GNUC__", sema)).assertGccVersion();
  case diag::err_function_template_partial_spec:
    return SourceText(sema, place).dropRepeatedParameters();
  case diag::err_sizeof_alignof_incomplete_or_sizeless_type:
    return SourceText(sema, place).sizeVoidAsChar();
  case diag::err_typecheck_comparison_of_pointer_integer:
    return compareAddress(diagnostic, sema);
  case diag::err_cuda_nonstatic_constdev:
    return SourceText(sema, whereNamed(diagnostic.getLocation(), "__device__", sema))
        .dropDeviceBesideShared();
  case diag::err_variable_object_no_init:
    return SourceText(sema, sema.getSourceManager().getFileLoc(diagnostic.getLocation()))
        .initializeVariableArray();
  case diag::note_cuda_ovl_candidate_target_mismatch:
    return SourceText(sema, lastError).addSideToInstantiation();
  case diag::note_ovl_candidate_bad_target:
    return sideArgument(diagnostic, 3) == CUDAFunctionTarget::Device ? addHostSideTo(place, sema) : Edits();
  case diag::err_ref_bad_target: {
    const auto *callee = dyn_cast<FunctionDecl>(reinterpret_cast<NamedDecl *>(diagnostic.getRawArg(2)));
    return callee && sideArgument(diagnostic, 0) == CUDAFunctionTarget::Device &&
                   sideArgument(diagnostic, 3) == CUDAFunctionTarget::Host
               ? addHostSideTo(callee->getLocation(), sema)
               : Edits();
  }
  case diag::err_typecheck_pointer_arith_void_type:
    return wrap(ranges, diagnostic.getLocation(), bytesOpening, sema);
  case diag::err_bad_reinterpret_cast_small_int:
    return narrowAddress(diagnostic, sema);
  case diag::err_typecheck_ordered_comparison_of_pointer_and_zero:
    return wrap(ranges[typeArgument(diagnostic, 0)->isIntegerType()], diagnostic.getLocation(),
                addressOpening, sema);
  default:
    return refusesPrintfArgument(diagnostic) ? SourceText(sema, place).widenPrintf() : Edits();
  }
}

} // namespace hone::dialect
