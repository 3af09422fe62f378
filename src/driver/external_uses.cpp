#include "driver/external_uses.h"

#include "driver/object_files.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Instruction.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

namespace hone::driver {
namespace {

using namespace clang;

/// Lines of the form "SYMBOL FILE:LINE".
constexpr StringRef section = ".hone.uses";

const Decl *namedBy(const Stmt &statement) {
  if (const auto *reference = dyn_cast<DeclRefExpr>(&statement))
    return reference->getDecl();
  if (const auto *member = dyn_cast<MemberExpr>(&statement))
    return member->getMemberDecl();
  const auto *construction = dyn_cast<CXXConstructExpr>(&statement);
  return construction ? construction->getConstructor() : nullptr;
}

SourceLocation firstUse(const Stmt *statement, const Decl &subject) {
  if (!statement)
    return {};
  if (declaresSameEntity(namedBy(*statement), &subject))
    return statement->getBeginLoc();
  for (const Stmt *child : statement->children())
    if (const SourceLocation place = firstUse(child, subject); place.isValid())
      return place;
  return {};
}

class UseFinder : public ASTConsumer {
public:
  UseFinder(CodeGenerator &generator, ExternalUses &uses) : generator_(generator), uses_(uses) {}

private:
  void HandleTranslationUnit(ASTContext &context) override {
    const SourceManager &sources = context.getSourceManager();
    if (!generator_.GetModule() || context.getDiagnostics().hasErrorOccurred())
      return;
    for (const llvm::GlobalObject &object : generator_.GetModule()->global_objects()) {
      const Decl *subject =
          object.isDeclaration() ? generator_.GetDeclForMangledName(object.getName()) : nullptr;
      if (!subject || sources.isInSystemHeader(subject->getLocation()))
        continue;
      // Without its folder, so that the object does not depend on where it was built.
      if (const PresumedLoc place = sources.getPresumedLoc(placeOf(object, *subject)); place.isValid())
        uses_[object.getName().str()] = fmt::format(
            "{}:{}", std::filesystem::path(place.getFilename()).filename().string(), place.getLine());
    }
  }

  /// Where the source uses a symbol. A use that it does not spell, such as a vtable's, is attributed to the
  /// declaration.
  SourceLocation placeOf(const llvm::GlobalObject &object, const Decl &subject) const {
    for (const llvm::User *user : object.users())
      if (const auto *instruction = dyn_cast<llvm::Instruction>(user))
        if (const Decl *function = generator_.GetDeclForMangledName(instruction->getFunction()->getName()))
          if (const SourceLocation place = firstUse(function->getBody(), subject); place.isValid())
            return place;
    return subject.getLocation();
  }

  CodeGenerator &generator_;
  ExternalUses &uses_;
};

} // namespace

std::unique_ptr<ASTConsumer> findExternalUses(CodeGenerator &generator, ExternalUses &uses) {
  return std::make_unique<UseFinder>(generator, uses);
}

void embedExternalUses(llvm::Module &host, const ExternalUses &uses) {
  std::string list;
  for (const auto &[symbol, place] : uses)
    list += fmt::format("{} {}\n", symbol, place);
  if (!list.empty())
    llvm::embedBufferInModule(host, {list, ""}, section);
}

std::string locateUndefinedSymbols(StringRef messages, const Arguments &files) {
  std::string errors;
  forEachObject(files, [&](const llvm::object::ObjectFile &object) {
    for (const StringRef line : llvm::split(sectionOf(object, section), '\n'))
      if (const auto [symbol, place] = line.split(' ');
          messages.contains(("Undefined reference to '" + symbol + "'").str()))
        errors += fmt::format("{}: error: no file defines '{}' for the device\n", place.str(),
                              llvm::demangle(symbol));
  });
  return errors;
}

} // namespace hone::driver
