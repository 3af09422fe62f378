// Accesses to memory that ptxas merges or does away with.

#include "model/estimate.h"

#include <map>
#include <set>
#include <utility>

namespace hone::model {
namespace {

using Kind = ptx::Operand::Kind;

bool isPlainAccess(const ptx::Instruction &instruction) {
  return instruction.is(Opcode::Ld, Opcode::St) && addressOf(instruction) && !instruction.guard &&
         !instruction.has("param") && !effectsOf(instruction).has(ptx::Effect::Volatile);
}

/// Whether it is a variable's address plus constants.
bool isFixed(const ptx::DataFlow &values, const ptx::Operand &base) {
  const ptx::Instruction *sum = values.definition(base);
  return base.kind != Kind::Register ||
         (sum && sum->opcode == Opcode::Add && sum->operands[1].kind == Kind::Variable &&
          sum->operands.back().isImmediate());
}

/// That has a machine instruction of its own.
bool countsInSharedMemory(const ptx::Instruction &atomic) {
  return hasShortAddress(atomic) && !atomic.operands.empty() && atomic.operands.back().value == 1;
}

/// Accesses of one kind and base, by their offsets.
using Neighbours = std::map<uint64_t, size_t>;

void merge(Estimate &estimate, const Neighbours &neighbours) {
  for (const auto &[offset, leader] : neighbours) {
    const ptx::Instruction &instruction = estimate[leader];
    const unsigned bytes = bytesAccessed(instruction);
    const unsigned widest = std::min(instruction.has("const") ? 8U : 16U,
                                     estimate.values.alignment(addressOf(instruction)->elements[0]));
    for (unsigned width = widest; width > bytes && !estimate.costs[leader].isMerged; width /= 2) {
      std::vector<size_t> followers;
      for (unsigned step = bytes; step < width; step += bytes)
        if (const auto found = neighbours.find(offset + step); found != neighbours.end())
          followers.push_back(found->second);
      if (offset % width != 0 || followers.size() + 1 < width / bytes)
        continue;
      // In shared memory the first word's bank conflicts are the vector's passes. In local memory each word
      // has a line of its own.
      for (const size_t follower : followers)
        estimate.costs[follower] = {.skipsMemory = !instruction.has("local"), .isMerged = true};
      // A vector needs its literals side by side, however often they were made before.
      for (const size_t follower : followers)
        if (const ptx::Operand &data = estimate[follower].operands.back();
            data.isImmediate() && data.value != 0)
          estimate.costs[follower].issued = 1;
      break;
    }
  }
}

} // namespace

/// An array with few places that an index can choose lives in registers. An access then compares the index
/// with each place, and has a predicated move for each word there.
void keepArraysInRegisters(Estimate &estimate) {
  uint64_t stackBytes = 0;
  for (const ptx::Variable &variable : estimate.body.variables)
    stackBytes += variable.space == ptx::Space::Local ? variable.size : 0;
  std::map<size_t, float> moves;
  std::set<std::tuple<unsigned, unsigned, uint64_t>> compared;
  for (const size_t index : estimate.flow.instructionOrder()) {
    const ptx::Instruction &access = estimate[index];
    if (!access.has("local"))
      continue;
    if (!isPlainAccess(access) || stackBytes == 0)
      return;
    const ptx::Operand &base = addressOf(access)->elements[0];
    const unsigned bytes = bytesAccessed(access), words = std::max(bytes / 4, 1U);
    if (isFixed(estimate.values, base)) {
      moves[index] = access.opcode == Opcode::St ? static_cast<float>(words) : 0;
      continue;
    }
    const uint64_t places = stackBytes / bytes;
    if (places > (words > 1 ? 8 : 4))
      return;
    const bool compares =
        compared.emplace(estimate.flow.blockOf(index), base.index, addressOf(access)->value).second;
    moves[index] = static_cast<float>(places * (words + compares));
  }
  for (const auto &[index, count] : moves)
    estimate.costs[index] = {.issued = count, .skipsMemory = true};
}

/// Neighbouring words whose alignment ptxas can prove move as one vector.
void mergeAccesses(Estimate &estimate) {
  std::map<std::tuple<std::string, Kind, unsigned, std::string_view>, Neighbours> groups;
  const auto flush = [&] {
    for (const auto &[key, neighbours] : groups)
      merge(estimate, neighbours);
    groups.clear();
  };
  for (const unsigned block : estimate.flow.order()) {
    std::optional<Opcode> direction;
    for (size_t index = estimate.flow[block].first; index <= estimate.flow[block].last; ++index) {
      const ptx::Instruction &instruction = estimate[index];
      if (unitOf(instruction.opcode) == ptx::Unit::Synchronization || instruction.opcode == Opcode::Call)
        flush();
      if (!isPlainAccess(instruction) || !hasShortAddress(instruction) || bytesAccessed(instruction) < 4 ||
          estimate.costs[index].skipsMemory)
        continue;
      if (!instruction.has("const") && std::exchange(direction, instruction.opcode) != instruction.opcode)
        flush();
      const ptx::Operand &address = *addressOf(instruction), &base = address.elements[0];
      groups[{instruction.spelling(), base.kind, base.index, base.name}].emplace(address.value, index);
    }
    flush();
  }
}

/// When all lanes update one integer, they combine their values and one of them does it.
void combineAtomics(Estimate &estimate) {
  constexpr float electing = 4, combining = 2;
  for (const unsigned block : estimate.flow.order()) {
    bool hasLeader = false;
    for (size_t index = estimate.flow[block].first; index <= estimate.flow[block].last; ++index) {
      const ptx::Instruction &atomic = estimate[index];
      if (!atomic.is(Opcode::Atom, Opcode::Red) ||
          !hasAny(atomic, {"add", "min", "max", "and", "or", "xor"}) || !addressOf(atomic))
        continue;
      const bool addsLiteral = atomic.has("add") && atomic.has("u64") && atomic.operands.back().isImmediate();
      if (!hasAny(atomic, {"u32", "s32", "b32"}) && !addsLiteral)
        continue;
      IssueCost &cost = estimate.costs[index];
      cost.combinesLanes =
          countsInSharedMemory(atomic) || !estimate.values.varies(addressOf(atomic)->elements[0]);
      if (cost.combinesLanes && !countsInSharedMemory(atomic))
        cost.issued += combining + (std::exchange(hasLeader, true) ? 0 : electing);
    }
  }
}

} // namespace hone::model
