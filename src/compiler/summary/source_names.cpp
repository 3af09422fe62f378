#include "compiler/summary/source_names.h"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfoMetadata.h>

#include <fmt/format.h>

using namespace llvm;

namespace hone::summary {
namespace {

const DIType *withoutQualifiers(const DIType *type) {
  while (const auto *derived = dyn_cast_or_null<DIDerivedType>(type)) {
    if (!is_contained({dwarf::DW_TAG_typedef, dwarf::DW_TAG_const_type, dwarf::DW_TAG_volatile_type},
                      derived->getTag()))
      break;
    type = derived->getBaseType();
  }
  return type;
}

uint64_t bitsOf(const DIType *type) {
  return withoutQualifiers(type) ? withoutQualifiers(type)->getSizeInBits() : 0;
}

/// The members and indices that lead to a bit of the type.
std::string pathTo(const DIType *type, uint64_t bit) {
  const auto *whole = dyn_cast_or_null<DICompositeType>(withoutQualifiers(type));
  if (!whole)
    return {};
  if (whole->getTag() == dwarf::DW_TAG_array_type) {
    std::string indices;
    uint64_t stride = whole->getSizeInBits();
    for (const DINode *dimension : whole->getElements()) {
      const auto *count = dyn_cast_if_present<ConstantInt *>(cast<DISubrange>(dimension)->getCount());
      stride = count && !count->isZero() ? stride / count->getZExtValue() : 0;
      if (stride == 0)
        return indices;
      indices += fmt::format("[{}]", bit / stride);
      bit %= stride;
    }
    return indices + pathTo(whole->getBaseType(), bit);
  }
  for (const DINode *element : whole->getElements()) {
    const auto *member = dyn_cast<DIDerivedType>(element);
    if (!member || member->isStaticMember() || bit < member->getOffsetInBits() ||
        bit >= member->getOffsetInBits() + bitsOf(member->getBaseType()))
      continue;
    std::string rest = pathTo(member->getBaseType(), bit - member->getOffsetInBits());
    if (!member->getName().empty())
      return "." + member->getName().str() + rest;
    // An empty base lies at the same offset as what follows it.
    if (!rest.empty())
      return rest;
  }
  return {};
}

} // namespace

std::string nameOf(const Function &kernel, const protocol::Place &place) {
  assert(place.index < (place.source == protocol::Place::Source::Parameter ? kernel.arg_size() : 3));
  if (place.source != protocol::Place::Source::Parameter)
    return fmt::format("{}Dim.{}", place.source == protocol::Place::Source::Block ? "block" : "grid",
                       "xyz"[place.index]);
  std::string name = fmt::format("arg{}", place.index);
  if (const DISubprogram *source = kernel.getSubprogram())
    for (const DINode *node : source->getRetainedNodes())
      if (const auto *parameter = dyn_cast<DILocalVariable>(node);
          parameter && parameter->getArg() == place.index + 1)
        return (parameter->getName().empty() ? name : parameter->getName().str()) +
               pathTo(parameter->getType(), uint64_t{place.offset} * 8);
  return place.offset ? fmt::format("{}+{}", name, place.offset) : name;
}

} // namespace hone::summary
