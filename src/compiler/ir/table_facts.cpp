#include "compiler/ir/table_facts.h"

#include "compiler/ir/metadata_rows.h"
#include "compiler/ir/parameter_fields.h"

using namespace llvm;

namespace hone::ir {
namespace {

constexpr StringLiteral variablesName = "hone.variables";
constexpr std::array<StringLiteral, 3> kindNames = {"argument", "variable", "address"};

protocol::Place pointerPlace(const MDNode *row, unsigned column) {
  return {protocol::Place::Source::Parameter, numberAt<uint32_t>(row, column),
          numberAt<uint32_t>(row, column + 1), sizeof(uint64_t)};
}

} // namespace

void attachVariables(Module &module, std::span<const std::string> variables) {
  for (const StringRef name : variables)
    addRow(module, variablesName, {name});
}

std::vector<std::string> attachedVariables(const Module &module) {
  std::vector<std::string> variables;
  for (const MDNode *row : rowsOf(module, variablesName))
    variables.push_back(textAt(row, 0).str());
  return variables;
}

void attachTables(Module &module, StringRef name, std::span<const protocol::TablePiece> pieces) {
  for (const auto &[source, phase, offset, bytes] : pieces)
    addRow(module, name,
           {kindNames[to_underlying(source.kind)],
            source.kind == protocol::TableSource::Kind::Variable ? source.variable : source.place.index,
            source.place.offset, phase, offset, StringRef(bytes)});
}

protocol::TableBytes attachedTables(const Module &module, StringRef name) {
  protocol::TableBytes pieces;
  for (const MDNode *row : rowsOf(module, name)) {
    protocol::TableSource source{.kind = nameAt<protocol::TableSource::Kind>(row, 0, kindNames)};
    if (source.kind == protocol::TableSource::Kind::Argument)
      source.place = pointerPlace(row, 1);
    else
      source.variable = numberAt<uint32_t>(row, 1);
    pieces.push_back({source, numberAt<uint8_t>(row, 3), numberAt(row, 4), textAt(row, 5).str()});
  }
  return pieces;
}

std::optional<protocol::TableSource> sourceOf(const Value *root, std::span<const std::string> variables) {
  if (const auto place = root->getType()->isPointerTy() ? placeOf(root) : std::nullopt)
    return protocol::TableSource{protocol::TableSource::Kind::Argument, *place};
  const auto found = isa<GlobalVariable>(root) ? find(variables, root->getName()) : variables.end();
  if (found == variables.end())
    return std::nullopt;
  return protocol::TableSource{
      protocol::TableSource::Kind::Variable, {}, static_cast<uint32_t>(found - variables.begin())};
}

Value *createPointerAt(IRBuilderBase &builder, const protocol::Place &place) {
  Argument *argument = builder.GetInsertBlock()->getParent()->getArg(place.index);
  if (!argument->hasByValAttr())
    return argument;
  return builder.CreateAlignedLoad(builder.getPtrTy(),
                                   builder.CreateInBoundsPtrAdd(argument, builder.getInt64(place.offset)),
                                   commonAlignment(argument->getParamAlign().valueOrOne(), place.offset));
}

CallInst *createMark(IRBuilderBase &builder, StringRef name) {
  auto *mark = cast<Function>(
      builder.GetInsertBlock()->getModule()->getOrInsertFunction(name, builder.getInt1Ty()).getCallee());
  mark->setOnlyAccessesInaccessibleMemory();
  for (const auto kind : {Attribute::NoUnwind, Attribute::WillReturn, Attribute::NoDuplicate})
    mark->addFnAttr(kind);
  return builder.CreateCall(mark);
}

SmallVector<CallInst *> findMarks(Function &function, StringRef name) {
  SmallVector<CallInst *> marks;
  if (Function *mark = function.getParent()->getFunction(name))
    for (User *user : mark->users())
      if (cast<CallInst>(user)->getFunction() == &function)
        marks.push_back(cast<CallInst>(user));
  // Uses are listed from the newest on.
  std::ranges::reverse(marks);
  return marks;
}

} // namespace hone::ir
