#include "dialect/static_members.h"

#include "dialect/source_text.h"

#include <clang/Basic/DiagnosticAST.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>
#include <clang/Sema/Lookup.h>
#include <clang/Sema/Sema.h>

namespace hone::dialect {
namespace {

using namespace clang;

/// The member that `name` finds in an object of `type`, or in what that points to. Null if there is none, or
/// if only some of its overloads are static.
const NamedDecl *findMember(QualType type, const Token &name, Sema &sema) {
  if (type.isNull() || name.isNot(tok::raw_identifier))
    return nullptr;
  type = type.getNonReferenceType();
  CXXRecordDecl *record = (type->isPointerType() ? type->getPointeeType() : type)->getAsCXXRecordDecl();
  if (!record || !record->hasDefinition())
    return nullptr;
  LookupResult found(sema, &sema.Context.Idents.get(name.getRawIdentifier()), name.getLocation(),
                     Sema::LookupMemberName);
  found.suppressDiagnostics();
  sema.LookupQualifiedName(found, record->getDefinition());
  return !found.empty() &&
                 llvm::all_equal(llvm::map_range(found, std::mem_fn(&NamedDecl::isCXXInstanceMember)))
             ? found.getRepresentativeDecl()->getUnderlyingDecl()
             : nullptr;
}

QualType typeOfField(const NamedDecl *member) {
  const auto *field = dyn_cast_if_present<FieldDecl>(member);
  return field ? field->getType() : QualType();
}

} // namespace

Edits nameStaticMember(const Diagnostic &note, Sema &sema) {
  const SourceManager &sources = sema.getSourceManager();
  const SourceLocation start = sources.getSpellingLoc(note.getLocation());
  Token token;
  const auto advance = [&] {
    const std::optional<Token> next = Lexer::findNextToken(token.getLocation(), sources, sema.getLangOpts());
    return next && (token = *next).isNot(tok::eof);
  };
  // In a macro's body, the same text may stand for another member at the macro's next use.
  if (start != sources.getFileLoc(note.getLocation()) ||
      Lexer::getRawToken(start, token, sources, sema.getLangOpts()) || token.isNot(tok::raw_identifier))
    return {};

  QualType type;
  if (note.getID() == diag::note_constexpr_this)
    type = token.getRawIdentifier() == "this"
               ? sema.getCurrentThisType()
               : typeOfField(findMember(sema.getCurrentThisType(), token, sema));
  else if (const auto *variable =
               dyn_cast_if_present<VarDecl>(reinterpret_cast<NamedDecl *>(note.getRawArg(0)));
           variable && variable->getName() == token.getRawIdentifier())
    type = variable->getType();

  while (!type.isNull() && advance() && token.isOneOf(tok::period, tok::arrow)) {
    const Token access = token;
    if (advance() && token.is(tok::raw_identifier) && token.getRawIdentifier() == "template")
      advance();
    const NamedDecl *member = findMember(type, token, sema);
    if (member && !member->isCXXInstanceMember())
      return {
          insertion(start, access.is(tok::arrow) ? "__hone_class<decltype(*(" : "__hone_class<decltype(("),
          replacement(access, "))>::")};
    type = typeOfField(member);
  }
  return {};
}

} // namespace hone::dialect
