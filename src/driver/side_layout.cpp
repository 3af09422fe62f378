#include "driver/side_layout.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/GlobalDecl.h>
#include <clang/AST/Mangle.h>
#include <clang/AST/RecordLayout.h>
#include <clang/Basic/SourceManager.h>
#include <fmt/format.h>

namespace hone::driver {
namespace {

using namespace clang;

void collectUsedFields(const Stmt *statement, FieldSet &fields) {
  if (!statement)
    return;
  if (const auto *access = dyn_cast<MemberExpr>(statement))
    if (const auto *field = dyn_cast<FieldDecl>(access->getMemberDecl()))
      fields.insert(field);
  for (const Stmt *part : statement->children())
    collectUsedFields(part, fields);
}

class Flattener {
public:
  Flattener(const ASTContext &context, const FieldSet &usedFields)
      : context_(context), usedFields_(usedFields) {}

  /// Adds a parameter or a variable. `scope` keeps its keys apart from those of the others, whatever they are
  /// called.
  void addRoot(const ValueDecl &root, const std::string &scope) {
    add(root.getType(),
        {.path = root.getNameAsString(), .key = scope, .isUsed = true, .place = root.getLocation()});
  }

  std::vector<Layout::Member> members;

private:
  void add(QualType type, Layout::Member member) {
    if (const ArrayType *array = context_.getAsArrayType(type))
      return add(array->getElementType(), addElement(*array, member));
    if (const CXXRecordDecl *record = type->getAsCXXRecordDecl()) {
      if (record->hasDefinition() && !record->isEmpty())
        addRecord(*record, member);
    } else if (!type->isIncompleteType()) {
      member.size = context_.getTypeSize(type);
      emit(member);
    }
  }

  /// Returns an array's first element. Its size is recorded too, as that decides where the others lie.
  Layout::Member addElement(const ArrayType &array, Layout::Member member) {
    member = within(member, "[0]", 0);
    const auto *sized = dyn_cast<ConstantArrayType>(&array);
    if (sized && sized->getZExtSize() > 1 && !array.getElementType()->isScalarType()) {
      member.size = context_.getTypeSize(array.getElementType());
      emit(member);
    }
    return member;
  }

  void addRecord(const CXXRecordDecl &record, const Layout::Member &whole) {
    const ASTRecordLayout &layout = context_.getASTRecordLayout(&record);
    for (const CXXBaseSpecifier &base : record.bases())
      if (!base.isVirtual())
        add(base.getType(),
            within(whole, "",
                   context_.toBits(layout.getBaseClassOffset(base.getType()->getAsCXXRecordDecl()))));
    for (const FieldDecl *field : record.fields()) {
      const std::string name =
          record.isLambda() ? nameOf(*record.getCapture(field->getFieldIndex())) : field->getNameAsString();
      Layout::Member member =
          within(whole, name.empty() ? "" : "." + name, layout.getFieldOffset(field->getFieldIndex()));
      member.isUsed = record.isLambda() || usedFields_.contains(field);
      member.place = field->getLocation();
      if (record.isLambda())
        members.push_back({.path = member.path, .key = member.key, .isCapture = true});
      if (field->isBitField()) {
        member.size = field->getBitWidthValue();
        emit(member);
      } else {
        add(field->getType(), member);
      }
    }
  }

  static std::string nameOf(const LambdaCapture &capture) {
    return capture.capturesVariable() ? capture.getCapturedVar()->getNameAsString() : "this";
  }

  static Layout::Member within(Layout::Member member, const std::string &step, uint64_t offset) {
    member.path += step;
    member.key += step;
    member.offset += offset;
    return member;
  }

  /// Records a member under a key of its own. Several bases may have a field of one name, as those of a tuple
  /// do.
  void emit(Layout::Member member) {
    member.key += fmt::format("#{}", occurrences_[member.key]++);
    members.push_back(std::move(member));
  }

  const ASTContext &context_;
  const FieldSet &usedFields_;
  llvm::StringMap<unsigned> occurrences_;
};

/// The lambdas in a kernel's mangled name. Only the mangler knows all the ways in which a name can hold one,
/// and it asks for the number of each.
std::vector<Layout::Lambda> lambdasInName(const FunctionDecl &kernel) {
  thread_local std::vector<Layout::Lambda> found;
  const auto note = [](ASTContext &context, const NamedDecl *declaration) -> UnsignedOrNone {
    if (const auto *closure = dyn_cast<CXXRecordDecl>(declaration); closure && closure->isLambda()) {
      const PresumedLoc place = context.getSourceManager().getPresumedLoc(closure->getLocation());
      found.push_back({fmt::format("{}:{}", place.getFilename(), place.getLine()), closure->getLocation()});
    }
    return std::nullopt;
  };
  ASTContext &context = kernel.getASTContext();
  const std::unique_ptr<MangleContext> mangler(
      ItaniumMangleContext::create(context, context.getDiagnostics(), note));
  if (kernel.isTemplateInstantiation())
    mangler->mangleName(GlobalDecl(&kernel, KernelReferenceKind::Kernel), llvm::nulls());
  return std::exchange(found, {});
}

} // namespace

void collectUsedFields(const Decl &function, FieldSet &fields) {
  const auto *definition = dyn_cast<FunctionDecl>(&function);
  // A copy that the compiler writes names every field, and needs none.
  if (!definition || definition->isDefaulted())
    return;
  collectUsedFields(definition->getBody(), fields);
  if (const auto *constructor = dyn_cast<CXXConstructorDecl>(definition))
    for (const CXXCtorInitializer *initializer : constructor->inits())
      collectUsedFields(initializer->getInit(), fields);
}

Layout layoutOf(const ValueDecl &kernelOrVariable, const FieldSet &usedFields) {
  Flattener flattener(kernelOrVariable.getASTContext(), usedFields);
  const auto *kernel = dyn_cast<FunctionDecl>(&kernelOrVariable);
  if (!kernel) {
    flattener.addRoot(kernelOrVariable, "");
    return {std::move(flattener.members), {}};
  }
  for (const auto [index, parameter] : llvm::enumerate(kernel->parameters()))
    if (parameter->isReferenced() || !kernel->getASTContext().getLangOpts().CUDAIsDevice)
      flattener.addRoot(*parameter, std::to_string(index));
  return {std::move(flattener.members), lambdasInName(*kernel)};
}

} // namespace hone::driver
