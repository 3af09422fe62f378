#include "dialect/declarations.h"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/ParsedAttrInfo.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/SemaConsumer.h>

namespace hone::dialect {
namespace {

using namespace clang;

/// The attributes as written, without those that Clang infers for constexpr functions.
struct Sides {
  bool host = false, device = false, kernel = false;

  static Sides of(const FunctionDecl &function) {
    return {written(function.getAttr<CUDAHostAttr>()), written(function.getAttr<CUDADeviceAttr>()),
            function.hasAttr<CUDAGlobalAttr>()};
  }

  /// The sides on which the function runs. No attribute means the host.
  Sides effective() const { return {host || !(device || kernel), device, kernel}; }

  void giveTo(FunctionDecl &function) const {
    set<CUDAHostAttr>(function, host);
    set<CUDADeviceAttr>(function, device);
    set<CUDAGlobalAttr>(function, kernel);
  }

  bool operator==(const Sides &) const = default;

private:
  static bool written(const Attr *attribute) { return attribute && !attribute->isImplicit(); }

  template <class Attribute> static void set(FunctionDecl &function, bool wanted) {
    function.dropAttr<Attribute>();
    if (wanted)
      function.addAttr(Attribute::Create(function.getASTContext(), function.getLocation()));
  }
};

constexpr Sides bothSides{.host = true, .device = true};

class SideMerger : public SemaConsumer {
public:
  void mend(Decl &declaration) {
    if (auto *function = dyn_cast<FunctionDecl>(&declaration); function && !function->isInvalidDecl())
      mendFunction(*function);
  }

  void onToken(const Token &token) {
    lastToken_ = token.getKind();
    for (const auto &[pattern, sides] : std::exchange(overridden_, {}))
      sides.giveTo(*pattern);
    if (token.is(tok::eof) && sema_)
      llvm::erase_if(sema_->PragmaAttributeStack,
                     [&](const auto &group) { return group.Namespace == name_; });
  }

private:
  /// Does what `#pragma clang attribute push` would, the only way to be called for every declaration.
  void InitializeSema(Sema &sema) override;
  void ForgetSema() override { sema_ = nullptr; }

  void mendFunction(FunctionDecl &function) {
    const Sides own = Sides::of(function);
    // nvcc ignores the sides of a member that is defaulted in its class.
    if (lastToken_ == tok::kw_default && own.host != own.device && !function.isOutOfLine())
      return bothSides.giveTo(function);
    // Clang would look on the device side too for what these refer to.
    if (sema_->getLangOpts().CUDAIsDevice && !own.device && !own.kernel)
      function.dropAttrs<TargetClonesAttr, IFuncAttr, AliasAttr>();
    if (isInPrelude() && !isRuntimeTemplate(function))
      return;
    SmallVector<FunctionDecl *> namesakes, deviceForms;
    for (NamedDecl *found : function.getDeclContext()->getRedeclContext()->lookup(function.getDeclName()))
      if (FunctionDecl *other = found->getAsFunction(); other && mayBeMerged(function, *other))
        namesakes.push_back(other);
      else if (other && Sides::of(*other) == Sides{.device = true})
        deviceForms.push_back(other);
    // A function of the C library that is declared again for both sides has its device form already.
    if (own == bothSides && lastToken_ == tok::semi && redeclared(function, deviceForms))
      return Sides{.host = true}.giveTo(function);
    matchDependentFriends(function, namesakes);
    const bool specializes = function.getNumTemplateParameterLists() > 0 &&
                             !function.getDescribedFunctionTemplate() && !function.isDependentContext() &&
                             !redeclared(function, namesakes);
    if (specializes)
      matchTemplates(function, namesakes);
    else if (FunctionDecl *earlier = redeclared(function, namesakes))
      unite(function, *earlier);
  }

  bool isInPrelude() const { return sema_->getPreprocessor().isMacroDefined("__HONE_IN_PRELUDE"); }

  /// The toolkit declares a few of these for the device, and defines them for the host.
  bool isRuntimeTemplate(const FunctionDecl &function) const {
    return function.getDescribedFunctionTemplate() &&
           sema_->getSourceManager().getFilename(function.getLocation()).ends_with("/cuda_runtime.h");
  }

  /// The C library's functions and their device forms in the prelude are true overloads.
  bool mayBeMerged(const FunctionDecl &function, const FunctionDecl &other) const {
    const SourceManager &sources = sema_->getSourceManager();
    if (other.isImplicit() || other.getBuiltinID() != 0)
      return false;
    if (!sources.isInSystemHeader(other.getLocation()))
      return true;
    const StringRef file = sources.getFilename(sources.getExpansionLoc(other.getLocation()));
    return !file.contains("/__clang_cuda") && !file.contains("/__hone/") &&
           (sources.isInSystemHeader(function.getLocation()) || !other.isExternC());
  }

  /// The earlier declaration of the same signature, for choice one of the same sides.
  FunctionDecl *redeclared(FunctionDecl &function, ArrayRef<FunctionDecl *> namesakes) const {
    FunctionDecl *match = nullptr;
    for (FunctionDecl *other : namesakes)
      if (other->getNumParams() == function.getNumParams() &&
          !sema_->IsOverload(&function, other, /*UseMemberUsingDeclRules=*/false,
                             /*ConsiderCudaAttrs=*/false) &&
          (!match || Sides::of(*other).effective() == Sides::of(function).effective()))
        match = other;
    return match;
  }

  void unite(FunctionDecl &function, FunctionDecl &earlier) const {
    const Sides own = Sides::of(function).effective(), old = Sides::of(earlier).effective();
    // A second definition is an overload, from code written for Clang.
    const bool defines = llvm::is_contained({tok::l_brace, tok::colon, tok::kw_try}, lastToken_);
    if (own == old || (defines && earlier.isDefined()))
      return;
    Sides united = bothSides;
    if (own.kernel || old.kernel) {
      // Only a friend declaration may leave out __global__.
      if (!(own.kernel ? earlier : function).getFriendObjectKind())
        return;
      united = {.kernel = true};
    }
    united.giveTo(function);
    for (FunctionDecl *declaration : earlier.redecls())
      united.giveTo(*declaration);
  }

  /// A friend of a class template cannot be compared with anything before it is instantiated, when it is too
  /// late. So one that names no side takes those of the function of its name and number of parameters.
  void matchDependentFriends(FunctionDecl &function, ArrayRef<FunctionDecl *> namesakes) {
    const auto adopt = [](FunctionDecl &befriended, const FunctionDecl &source) {
      if (befriended.getDeclName() == source.getDeclName() && Sides::of(befriended) == Sides() &&
          befriended.getDeclContext()->Equals(source.getDeclContext()) &&
          befriended.getNumParams() == source.getNumParams() && Sides::of(source) != Sides())
        Sides::of(source).giveTo(befriended);
    };
    if (!function.getFriendObjectKind()) {
      for (FunctionDecl *befriended : dependentFriends_.lookup(function.getDeclName()))
        adopt(*befriended, function);
    } else if (function.getLexicalDeclContext()->isDependentContext() && lastToken_ == tok::semi &&
               function.getIdentifier()) {
      for (const FunctionDecl *other : namesakes)
        adopt(function, *other);
      dependentFriends_[function.getDeclName()].push_back(&function);
    }
  }

  /// An explicit specialisation has its own sides if it names any, and else its template's. Clang wants them
  /// equal, so the templates get the specialisation's until the next token.
  void matchTemplates(FunctionDecl &function, SmallVector<FunctionDecl *> templates) {
    llvm::erase_if(templates, [&](const FunctionDecl *other) {
      return !other->getDescribedFunctionTemplate() ||
             (other->getNumParams() != function.getNumParams() &&
              llvm::none_of(other->parameters(), std::mem_fn(&ParmVarDecl::isParameterPack)));
    });
    const Sides own = Sides::of(function);
    const auto agrees = [&](const FunctionDecl *other) {
      return Sides::of(*other).effective() == own.effective();
    };
    if (templates.empty() || llvm::any_of(templates, agrees))
      return;
    if (own == Sides())
      return Sides::of(*templates.front()).giveTo(function);
    for (FunctionDecl *pattern : templates)
      if (const Sides sides = Sides::of(*pattern); sides.kernel == own.kernel) {
        overridden_.emplace_back(pattern, sides);
        own.giveTo(*pattern);
      }
  }

  Sema *sema_ = nullptr;
  const IdentifierInfo *name_ = nullptr;
  AttributeFactory factory_;
  AttributePool attributes_{factory_};
  tok::TokenKind lastToken_ = tok::unknown;
  SmallVector<std::pair<FunctionDecl *, Sides>, 0> overridden_;
  llvm::DenseMap<DeclarationName, SmallVector<FunctionDecl *, 1>> dependentFriends_;
};

/// The merger for the attribute's handler, to which Clang gives no state but the Sema.
thread_local SideMerger *activeMerger = nullptr;

constexpr const char *attributeName = "hone_mend_declaration";

struct MendingAttribute : ParsedAttrInfo {
  MendingAttribute() {
    static constexpr Spelling spelling{AttributeCommonInfo::AS_GNU, attributeName};
    Spellings = spelling;
  }

  AttrHandling handleDeclAttribute(Sema &, Decl *declaration, const ParsedAttr &) const override {
    activeMerger->mend(*declaration);
    return AttributeApplied;
  }
};

const ParsedAttrInfoRegistry::Add<MendingAttribute> registration(attributeName, "");

void SideMerger::InitializeSema(Sema &sema) {
  if (std::exchange(sema_, &sema))
    return;
  activeMerger = this;
  IdentifierInfo *name = sema.getPreprocessor().getIdentifierInfo(attributeName);
  name_ = name;
  ParsedAttr *attribute =
      attributes_.create(name, {}, AttributeScopeInfo(), nullptr, 0, ParsedAttr::Form::GNU());
  attribute->setIsPragmaClangAttribute();
  sema.PragmaAttributeStack.push_back({{}, name, {{{}, attribute, {attr::SubjectMatchRule_function}, true}}});
}

} // namespace

std::unique_ptr<ASTConsumer> mergeDeclaredSides(std::function<void(const Token &)> &onToken) {
  auto merger = std::make_unique<SideMerger>();
  onToken = std::bind_front(&SideMerger::onToken, merger.get());
  return merger;
}

} // namespace hone::dialect
