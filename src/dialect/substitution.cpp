#include "dialect/substitution.h"

#include <clang/AST/Attr.h>
#include <clang/Sema/SemaCUDA.h>
#include <clang/Sema/SemaConsumer.h>
#include <clang/Sema/TemplateInstCallback.h>

namespace hone::dialect {
namespace {

using namespace clang;
using Step = Sema::CodeSynthesisContext;

/// Makes the function for which Clang substitutes __host__ __device__. Only that of the innermost step has
/// the extra attributes, so no instantiation inherits them.
class CallerWidener : public TemplateInstantiationCallback {
public:
  CallerWidener(Sema &sema, LangOptions &language)
      : target_(sema.CUDA().CurCUDATargetCtx), language_(language),
        host_(CUDAHostAttr::CreateImplicit(sema.Context)),
        device_(CUDADeviceAttr::CreateImplicit(sema.Context)) {}

private:
  struct Frame {
    /// Whether the step may make code, in which sides do matter.
    bool makesCode = true;
    FunctionDecl *caller = nullptr;
    /// What Clang goes by outside functions: the side of the variable that it is initialising, or else both.
    SemaCUDA::CUDATargetContext outerTarget;
    /// The class that the step instantiates.
    const CXXRecordDecl *record = nullptr;
  };

  void initialize(const Sema &) override {}
  void finalize(const Sema &) override {}

  void atTemplateBegin(const Sema &sema, const Step &step) override {
    if (step.Kind == Step::Memoization)
      return noticeCompletion(step.PointOfInstantiation);
    frames_.push_back({makesCode(step), callerOf(step, sema), std::exchange(target_, {}),
                       step.Kind == Step::TemplateInstantiation
                           ? dyn_cast_if_present<CXXRecordDecl>(step.Entity)
                           : nullptr});
    enter(frames_.back());
  }

  /// Clang checks the type of each field once more just before it writes the implicit members of a class.
  /// Those must be chosen as for code, or a deleted copy constructor would beat the other side's move
  /// constructor.
  void noticeCompletion(SourceLocation check) {
    if (frames_.empty() || !frames_.back().record ||
        llvm::none_of(frames_.back().record->fields(),
                      [&](const FieldDecl *field) { return field->getLocation() == check; }))
      return;
    frames_.back().makesCode = true;
    enter(frames_.back());
  }

  void atTemplateEnd(const Sema &, const Step &step) override {
    if (step.Kind == Step::Memoization)
      return;
    target_ = frames_.pop_back_val().outerTarget;
    enter(frames_.empty() ? Frame() : frames_.back());
  }

  static bool makesCode(const Step &step) {
    return step.Kind == Step::TemplateInstantiation
               ? !isa_and_present<CXXRecordDecl>(step.Entity)
               : step.Kind == Step::DefaultFunctionArgumentInstantiation ||
                     step.Kind == Step::LambdaExpressionSubstitution;
  }

  /// Clang enters the function or class that a step is about only after it has announced the step.
  static FunctionDecl *callerOf(const Step &step, const Sema &sema) {
    switch (step.Kind) {
    case Step::TemplateInstantiation:
      return nullptr;
    case Step::ExplicitTemplateArgumentSubstitution:
    case Step::DeducedTemplateArgumentSubstitution:
    case Step::ExceptionSpecInstantiation:
      return step.Entity ? step.Entity->getAsFunction() : nullptr;
    default:
      return sema.getCurFunctionDecl(/*AllowLambda=*/true);
    }
  }

  /// A member that the compiler writes takes its sides from what it calls.
  static bool hasOneSide(const FunctionDecl &function) {
    return !function.hasAttr<CUDAGlobalAttr>() && !function.isImplicit() && function.isUserProvided() &&
           !(function.hasAttr<CUDAHostAttr>() && function.hasAttr<CUDADeviceAttr>());
  }

  void enter(const Frame &frame) {
    if (FunctionDecl *caller = frame.makesCode ? nullptr : frame.caller; caller != widened_) {
      narrow();
      if (caller && hasOneSide(*caller))
        widen(*caller);
    }
    // Without this, any overload for the side being compiled hides a better one for the other.
    language_.GPUExcludeWrongSideOverloads = !frame.makesCode && frame.caller == widened_;
  }

  void widen(FunctionDecl &function) {
    widened_ = &function;
    if (!function.hasAttr<CUDAHostAttr>())
      function.addAttr(host_);
    if (!function.hasAttr<CUDADeviceAttr>())
      function.addAttr(device_);
  }

  void narrow() {
    if (FunctionDecl *function = std::exchange(widened_, nullptr)) {
      llvm::erase_if(function->getAttrs(), [&](const Attr *own) { return own == host_ || own == device_; });
      if (function->getAttrs().empty())
        function->dropAttrs();
    }
  }

  SemaCUDA::CUDATargetContext &target_;
  LangOptions &language_;
  Attr *host_, *device_;
  SmallVector<Frame> frames_;
  FunctionDecl *widened_ = nullptr;
};

class Installer : public SemaConsumer {
public:
  explicit Installer(LangOptions &language) : language_(language) {}

private:
  void InitializeSema(Sema &sema) override {
    if (sema.TemplateInstCallbacks.empty())
      sema.TemplateInstCallbacks.push_back(std::make_unique<CallerWidener>(sema, language_));
  }

  LangOptions &language_;
};

} // namespace

std::unique_ptr<ASTConsumer> substituteForBothSides(LangOptions &language) {
  return std::make_unique<Installer>(language);
}

} // namespace hone::dialect
