#include "driver/side_comparison.h"

#include "compiler/ir/parameter_fields.h"

#include "driver/side_layout.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/Basic/TargetOptions.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Lex/Preprocessor.h>
#include <fmt/format.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/Module.h>

#include <map>

namespace hone::driver {
namespace {

using namespace clang;

/// The kernels and variables of one side, by their names on the device.
using Side = llvm::StringMap<Layout>;

bool hasLambdaAt(const Side &side, const std::string &line) {
  return llvm::any_of(side, [&](const auto &entry) {
    return llvm::is_contained(llvm::map_range(entry.second.lambdas, std::mem_fn(&Layout::Lambda::line)),
                              line);
  });
}

std::string extentOf(const Layout::Member &member) {
  const bool inBytes = member.offset % 8 == 0 && member.size % 8 == 0;
  const unsigned unit = inBytes ? 8 : 1;
  return fmt::format("{} {} to {}", inBytes ? "bytes" : "bits", member.offset / unit,
                     (member.offset + member.size) / unit - 1);
}

/// Whether the host reads or writes the variable's contents, and does not just pass its address on.
bool sharesContents(const llvm::GlobalVariable &variable) {
  return variable.hasSection() || llvm::any_of(variable.users(), [](const llvm::User *user) {
           const auto *call = dyn_cast<llvm::CallBase>(user);
           const StringRef callee = call ? call->getCalledOperand()->getName() : "";
           return callee.contains("cudaMemcpyToSymbol") || callee.contains("cudaMemcpyFromSymbol");
         });
}

} // namespace

struct SideComparison::Findings {
  /// The device sides, by architecture.
  std::map<std::string, Side> devices;
  /// The qualified names of variables that the host uses where the device side cannot see it.
  llvm::StringSet<> variablesToKeep;
  bool mustRepeat = false;
};

class SideComparison::DeviceWatcher : public MultiplexConsumer {
public:
  DeviceWatcher(std::unique_ptr<ASTConsumer> consumer, CompilerInstance &compiler, CodeGenerator &generator,
                Findings &findings)
      : MultiplexConsumer(std::move(consumer)), compiler_(compiler), generator_(generator),
        findings_(findings) {}

private:
  void HandleTranslationUnit(ASTContext &context) override {
    if (!findings_.variablesToKeep.empty())
      keepVariables(*context.getTranslationUnitDecl());
    MultiplexConsumer::HandleTranslationUnit(context);
    if (llvm::Module *module = generator_.GetModule();
        module && !context.getDiagnostics().hasErrorOccurred()) {
      findings_.devices[architecture()] = describe(*module);
      for (llvm::Function &kernel : make_filter_range(*module, ir::isKernel))
        nameParameters(kernel);
    }
  }

  /// For the runtime's messages.
  void nameParameters(llvm::Function &kernel) const {
    const auto *source =
        dyn_cast_if_present<FunctionDecl>(generator_.GetDeclForMangledName(kernel.getName()));
    if (source && source->getNumParams() == kernel.arg_size() && !kernel.arg_empty())
      kernel.addFnAttr(
          ir::parameterNamesAttribute,
          llvm::join(llvm::map_range(source->parameters(),
                                     [](const ParmVarDecl *parameter) { return parameter->getName(); }),
                     ","));
  }

  /// Clang is given sm_100 for sm_100f too.
  std::string architecture() const {
    Preprocessor &preprocessor = compiler_.getPreprocessor();
    const bool isFamily = preprocessor.isMacroDefined("__CUDA_ARCH_FAMILY_SPECIFIC__") &&
                          !preprocessor.isMacroDefined("__CUDA_ARCH_SPECIFIC__");
    return compiler_.getTargetOpts().CPU + (isFamily ? "f" : "");
  }

  void keepVariables(const DeclContext &scope) const {
    for (const Decl *member : scope.noload_decls()) {
      if (isa<NamespaceDecl, LinkageSpecDecl>(member))
        keepVariables(*cast<DeclContext>(member));
      else if (const auto *variable = dyn_cast<VarDecl>(member);
               variable && variable->isThisDeclarationADefinition() &&
               findings_.variablesToKeep.contains(variable->getQualifiedNameAsString()))
        variable->getASTContext().CUDADeviceVarODRUsedByHost.insert(variable);
    }
  }

  Side describe(const llvm::Module &module) const {
    FieldSet usedFields;
    for (const llvm::Function &function : module)
      if (const Decl *declaration = generator_.GetDeclForMangledName(function.getName()))
        collectUsedFields(*declaration, usedFields);
    Side side;
    for (const llvm::GlobalObject &object : module.global_objects())
      if (const auto *declaration =
              dyn_cast_if_present<ValueDecl>(generator_.GetDeclForMangledName(object.getName()));
          declaration && !object.isDeclaration() &&
          (isa<VarDecl>(declaration) ? !object.hasLocalLinkage() : declaration->hasAttr<CUDAGlobalAttr>()))
        side[object.getName()] = layoutOf(*declaration, usedFields);
    return side;
  }

  CompilerInstance &compiler_;
  CodeGenerator &generator_;
  Findings &findings_;
};

class SideComparison::HostWatcher : public MultiplexConsumer {
public:
  HostWatcher(std::unique_ptr<ASTConsumer> consumer, CompilerInstance &compiler, CodeGenerator &generator,
              Findings &findings)
      : MultiplexConsumer(std::move(consumer)), compiler_(compiler), generator_(generator),
        findings_(findings) {}

private:
  struct Registration {
    llvm::CallBase *call;
    const ValueDecl *declaration;
    StringRef name;
  };

  void HandleTranslationUnit(ASTContext &context) override {
    MultiplexConsumer::HandleTranslationUnit(context);
    if (!generator_.GetModule() || context.getDiagnostics().hasErrorOccurred())
      return;
    const std::vector<Registration> all = registrations();
    for (const Registration &registration : all)
      host_[registration.name] = layoutOf(*registration.declaration, {});
    for (const Registration &registration : all)
      check(registration);
  }

  std::vector<Registration> registrations() const {
    std::vector<Registration> all;
    if (llvm::Function *registrar = generator_.GetModule()->getFunction("__cuda_register_globals"))
      for (llvm::Instruction &instruction : registrar->getEntryBlock())
        if (auto *call = dyn_cast<llvm::CallBase>(&instruction)) {
          // The arguments are the module, the host's stand-in and the name on the device.
          const Decl *declaration = generator_.GetDeclForMangledName(call->getArgOperand(1)->getName());
          if (StringRef name; declaration && llvm::getConstantStringInfo(call->getArgOperand(2), name))
            all.push_back({call, cast<ValueDecl>(declaration), name});
        }
    return all;
  }

  void check(const Registration &registration) {
    const auto &[call, declaration, name] = registration;
    const auto *variable = dyn_cast<llvm::GlobalVariable>(call->getArgOperand(1));
    const bool isUsed = variable ? !variable->hasOneUse() : declaration->isUsed();
    const bool sharesBytes = variable ? isUsed && sharesContents(*variable) : isUsed;
    size_t lacking = 0;
    bool agrees = true;
    for (const auto &[architecture, device] : findings_.devices)
      if (!device.contains(name))
        ++lacking;
      else if (sharesBytes && agrees)
        agrees = checkLambdas(registration, device) && checkMembers(registration, device, architecture);
    if (variable && isUsed && lacking > 0 &&
        findings_.variablesToKeep.insert(declaration->getQualifiedNameAsString()).second)
      findings_.mustRepeat = true;
    else if (lacking == findings_.devices.size())
      dropMissing(registration, isUsed);
  }

  /// Drops the registration of something that the device side lacks, as nvcc does, and warns if the host uses
  /// it.
  void dropMissing(const Registration &registration, bool isUsed) const {
    registration.call->eraseFromParent();
    const auto *kernel = dyn_cast<FunctionDecl>(registration.declaration);
    const bool isInstance = kernel && kernel->isTemplateInstantiation();
    if (!isUsed || (isInstance && compiler_.getLangOpts().GPURelocatableDeviceCode) ||
        compiler_.getDiagnostics().getIgnoreAllWarnings())
      return;
    report(DiagnosticsEngine::Warning,
           isInstance ? kernel->getPointOfInstantiation() : registration.declaration->getLocation(),
           fmt::format("only the host side has '{}', so {} will fail; it must not depend on __CUDA_ARCH__",
                       nameOf(registration), kernel ? "a launch" : "an access"));
  }

  /// Checks that both sides mean the same lambdas. One may be written once for each side, but if the other
  /// side has it too, the numbers have shifted.
  bool checkLambdas(const Registration &registration, const Side &device) const {
    for (const auto &[own, other] :
         llvm::zip(host_.at(registration.name).lambdas, device.at(registration.name).lambdas))
      if (own.line != other.line && (hasLambdaAt(device, own.line) || hasLambdaAt(host_, other.line)))
        return refuse(
            registration, own.place,
            fmt::format("the device would run the lambda of {} in place of this one; both sides must "
                        "see the same __device__ lambdas, and a kernel should take no others",
                        other.line));
    return true;
  }

  /// Checks that both sides lay the members out alike. They may differ in those that device code never names,
  /// and in the names of members.
  bool checkMembers(const Registration &registration, const Side &device,
                    const std::string &architecture) const {
    const Layout &host = host_.at(registration.name);
    llvm::StringMap<const Layout::Member *> byKey;
    for (const Layout::Member &member : host.members)
      byKey[member.key] = &member;
    for (const Layout::Member &other : device.at(registration.name).members) {
      const Layout::Member *own = byKey.lookup(other.key);
      if (!own && other.isCapture)
        return refuse(
            registration,
            host.lambdas.empty() ? registration.declaration->getLocation() : host.lambdas.back().place,
            fmt::format(
                "'{}' is captured for {} but not for the host; name it outside any test of __CUDA_ARCH__",
                other.path, architecture));
      if (own && other.isUsed && (own->offset != other.offset || own->size != other.size))
        return refuse(registration, own->place,
                      fmt::format("'{}' has {} on the host but {} on {}; a layout that the sides share must "
                                  "not depend on __CUDA_ARCH__",
                                  own->path, extentOf(*own), extentOf(other), architecture));
    }
    return true;
  }

  bool refuse(const Registration &registration, SourceLocation place, const std::string &text) const {
    report(DiagnosticsEngine::Error, place, text);
    report(DiagnosticsEngine::Note, registration.declaration->getLocation(),
           fmt::format("the sides disagree about '{}'", nameOf(registration)));
    return false;
  }

  void report(DiagnosticsEngine::Level level, SourceLocation place, const std::string &text) const {
    DiagnosticsEngine &engine = compiler_.getDiagnostics();
    engine.Report(place, engine.getCustomDiagID(level, "%0")) << text;
  }

  std::string nameOf(const Registration &registration) const {
    std::string name;
    llvm::raw_string_ostream stream(name);
    registration.declaration->getNameForDiagnostic(stream, compiler_.getASTContext().getPrintingPolicy(),
                                                   /*Qualified=*/true);
    return name;
  }

  CompilerInstance &compiler_;
  CodeGenerator &generator_;
  Findings &findings_;
  Side host_;
};

SideComparison::SideComparison() : findings_(std::make_unique<Findings>()) {}

SideComparison::~SideComparison() = default;

std::unique_ptr<ASTConsumer> SideComparison::watch(CompilerInstance &compiler, CodeGenerator &generator,
                                                   std::unique_ptr<ASTConsumer> consumer) {
  compiler.getCodeGenOpts().ClearASTBeforeBackend = false;
  if (compiler.getLangOpts().CUDAIsDevice)
    return std::make_unique<DeviceWatcher>(std::move(consumer), compiler, generator, *findings_);
  return std::make_unique<HostWatcher>(std::move(consumer), compiler, generator, *findings_);
}

bool SideComparison::takeRequestToRepeat() { return std::exchange(findings_->mustRepeat, false); }

} // namespace hone::driver
