#include "compiler/ir/launch_plan.h"

#include "compiler/ir/kernel_facts.h"
#include "compiler/ir/metadata_rows.h"

using namespace llvm;

namespace hone::ir {
namespace {

constexpr StringLiteral launchName = "hone.launch", argumentsName = "hone.arguments",
                        preconditionsName = "hone.preconditions", partName = "hone-part";
constexpr std::array<StringLiteral, 5> kindNames = {"number", "scratch", "counter", "next-counter",
                                                    "miss-flag"};

/// Each of a shape's formulas, with the name of its attribute.
template <class Shape> auto fieldsOf(Shape &shape) {
  return std::array{std::pair{"hone-grid.x", &shape.grid[0]},    std::pair{"hone-grid.y", &shape.grid[1]},
                    std::pair{"hone-grid.z", &shape.grid[2]},    std::pair{"hone-block.x", &shape.block[0]},
                    std::pair{"hone-block.y", &shape.block[1]},  std::pair{"hone-block.z", &shape.block[2]},
                    std::pair{"hone-shared", &shape.sharedBytes}};
}

} // namespace

void attachLaunch(Module &module, const protocol::TypicalLaunch &launch) {
  SmallVector<Cell> cells;
  append_range(cells, concat<const unsigned>(launch.grid, launch.block));
  cells.emplace_back(static_cast<int64_t>(launch.dynamicSharedBytes));
  addRow(module, launchName, cells);
}

protocol::TypicalLaunch attachedLaunch(const Module &module) {
  protocol::TypicalLaunch launch;
  for (const MDNode *row : rowsOf(module, launchName)) {
    unsigned column = 0;
    for (unsigned &size : concat<unsigned>(launch.grid, launch.block))
      size = numberAt<unsigned>(row, column++);
    launch.dynamicSharedBytes = numberAt<uint64_t>(row, column);
  }
  return launch;
}

protocol::LaunchShape launchShapeOf(const Function &kernel) {
  protocol::LaunchShape shape;
  for (const auto &[name, formula] : fieldsOf(shape))
    if (kernel.hasFnAttribute(name))
      *formula = protocol::Formula::parse(kernel.getFnAttribute(name).getValueAsString());
  return shape;
}

void setLaunchShape(Function &kernel, const protocol::LaunchShape &shape) {
  const protocol::LaunchShape earlier = launchShapeOf(kernel);
  for (const auto [field, before] : zip_equal(fieldsOf(shape), fieldsOf(earlier)))
    if (*field.second != *before.second)
      kernel.addFnAttr(field.first, field.second->text());
  for (uint32_t axis = 0; axis < 3; ++axis) {
    if (shape.grid[axis] != earlier.grid[axis])
      dropFact(*kernel.getParent(), {protocol::Place::Source::Grid, axis});
    if (shape.block[axis] != earlier.block[axis])
      dropFact(*kernel.getParent(), {protocol::Place::Source::Block, axis});
  }
}

void dropLaunchBounds(Function &kernel) {
  for (const char *name : {"nvvm.maxntid", "nvvm.reqntid", "nvvm.minctasm"})
    kernel.removeFnAttr(name);
}

void addPrecondition(Module &module, const protocol::Precondition &condition) {
  if (!std::ranges::count(preconditionsOf(module), condition.formula, &protocol::Precondition::formula))
    addRow(module, preconditionsName, {condition.formula.text(), condition.otherwise});
}

std::vector<protocol::Precondition> preconditionsOf(const Module &module) {
  std::vector<protocol::Precondition> conditions;
  for (const MDNode *row : rowsOf(module, preconditionsName))
    conditions.push_back({protocol::Formula::parse(textAt(row, 0)), textAt(row, 1).str()});
  return conditions;
}

Constant *addExtraArgument(Module &module, const protocol::ExtraArgument &argument) {
  const std::vector<protocol::ExtraArgument> known = extraArgumentsOf(module);
  const size_t position = find_if(known,
                                  [&](const protocol::ExtraArgument &other) {
                                    return argument.kind == protocol::ExtraArgument::Kind::Number &&
                                           other.kind == argument.kind && other.formula == argument.formula;
                                  }) -
                          known.begin();
  if (position == known.size())
    addRow(module, argumentsName, {kindNames[to_underlying(argument.kind)], argument.formula.text()});
  return passedVariable(module, extraArgumentName(position));
}

std::vector<protocol::ExtraArgument> extraArgumentsOf(const Module &module) {
  std::vector<protocol::ExtraArgument> arguments;
  for (const MDNode *row : rowsOf(module, argumentsName))
    arguments.push_back(
        {nameAt<protocol::ExtraArgument::Kind>(row, 0, kindNames), protocol::Formula::parse(textAt(row, 1))});
  return arguments;
}

std::string extraArgumentName(size_t position) { return "hone_extra$" + std::to_string(position); }

void setPartName(Function &kernel, StringRef name) { kernel.addFnAttr(partName, name); }

StringRef partNameOf(const Function &kernel) { return kernel.getFnAttribute(partName).getValueAsString(); }

} // namespace hone::ir
