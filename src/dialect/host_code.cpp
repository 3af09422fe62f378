#include "dialect/host_code.h"

#include "dialect/marks.h"
#include "dialect/sides.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/Basic/Builtins.h>
#include <clang/Basic/SourceManager.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <llvm/IR/Module.h>

namespace hone::dialect {
namespace {

using namespace clang;

bool isOnDevice(const Decl &declaration) {
  return declaration.hasAttr<CUDADeviceAttr>() || declaration.hasAttr<CUDAGlobalAttr>() ||
         declaration.hasAttr<CUDAConstantAttr>() || declaration.hasAttr<CUDASharedAttr>();
}

/// nvcc may have on the device an overload of a library function that Hone lacks. A call of that is better
/// refused than made to trap.
bool hasDeviceForm(const DeclContext &scope, DeclarationName name) {
  return llvm::any_of(scope.getRedeclContext()->lookup(name), [](const NamedDecl *found) {
    const FunctionDecl *function = found->getUnderlyingDecl()->getAsFunction();
    return function && isMarked<CUDADeviceAttr>(*function);
  });
}

class HostCodeMarker : public ASTConsumer {
public:
  explicit HostCodeMarker(CodeGenerator &generator) : generator_(generator) {}

private:
  void HandleTranslationUnit(ASTContext &context) override {
    llvm::Module *module = generator_.GetModule();
    if (!module || context.getDiagnostics().hasErrorOccurred())
      return;
    for (llvm::Function &function : *module)
      if (function.isDeclarationForLinker() && isHostFunction(function.getName(), context))
        function.addFnAttr(marks::hostOnly);
    for (llvm::GlobalVariable &variable : module->globals())
      if (variable.isDeclaration() && isHostVariable(variable.getName()))
        variable.addAttribute(marks::hostOnly);
      else if (const Decl *source = generator_.GetDeclForMangledName(variable.getName());
               source && isMarked<CUDAConstantAttr>(*source))
        variable.addAttribute(marks::declaredConstant);
  }

  bool isHostFunction(StringRef symbol, ASTContext &context) const {
    const auto *function = dyn_cast_if_present<FunctionDecl>(generator_.GetDeclForMangledName(symbol));
    // Clang itself writes the calls of C++'s runtime, and those for a builtin such as __builtin_abort.
    if (!function)
      return symbol.starts_with("__cxa_") || symbol == "__dynamic_cast" ||
             (context.Idents.get(("__builtin_" + symbol).str()).getBuiltinID() != 0 &&
              !hasDeviceForm(*context.getTranslationUnitDecl(), &context.Idents.get(symbol)));
    const bool isOfLibrary = function->getIdentifier() && !isa<CXXMethodDecl>(function) &&
                             context.getSourceManager().isInSystemHeader(function->getLocation());
    return !isOnDevice(*function->getMostRecentDecl()) &&
           !((isOfLibrary || function->isExternC() || function->isReplaceableGlobalAllocationFunction()) &&
             hasDeviceForm(*function->getDeclContext(), function->getDeclName()));
  }

  bool isHostVariable(StringRef symbol) const {
    const Decl *variable = generator_.GetDeclForMangledName(symbol);
    return variable && !isOnDevice(*variable->getMostRecentDecl());
  }

  CodeGenerator &generator_;
};

} // namespace

std::unique_ptr<ASTConsumer> markHostCode(CodeGenerator &generator) {
  return std::make_unique<HostCodeMarker>(generator);
}

} // namespace hone::dialect
