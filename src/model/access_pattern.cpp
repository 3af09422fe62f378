#include "model/access_pattern.h"

namespace hone::model {
namespace {

constexpr unsigned banks = 32;
/// The L1 looks up four tags in a cycle, unless they collide.
constexpr double tagsPerCycle = 3.3;

class BankRounds {
public:
  /// Consecutive words.
  void add(uint64_t firstWord, unsigned count) {
    full_ += count / banks;
    uint32_t wanted = std::rotl((uint32_t{1} << count % banks) - 1, static_cast<int>(firstWord % banks));
    for (unsigned round = 0; wanted != 0; ++round) {
      if (round == count_)
        busy_[count_++] = 0;
      wanted &= std::exchange(busy_[round], busy_[round] | wanted);
    }
  }
  unsigned count() const { return full_ + count_; }

private:
  /// Each lane adds at most one round.
  std::array<uint32_t, 32> busy_;
  unsigned full_ = 0, count_ = 0;
};

} // namespace

unsigned bankRounds(Ranges ranges) {
  BankRounds rounds;
  forEachRun<bankBytes>(ranges, [&](uint64_t first, unsigned count) { rounds.add(first, count); });
  return rounds.count();
}

unsigned bankRoundsInTurn(Ranges ranges) {
  BankRounds rounds;
  for (const uint64_t start : ranges.starts)
    rounds.add(start / bankBytes, 1);
  return rounds.count();
}

unsigned mostAtOneAddress(std::span<uint64_t> starts) {
  std::ranges::sort(starts);
  unsigned most = 0;
  for (size_t first = 0, index = 0; index < starts.size(); ++index) {
    first = starts[index] == starts[first] ? first : index;
    most = std::max<unsigned>(most, index + 1 - first);
  }
  return most;
}

double l1Passes(Ranges ranges, unsigned lines, unsigned width) {
  // A register of the warp is filled in each cycle, even from one address.
  const unsigned words = std::max(width / bankBytes, 1U);
  return lines == 1 ? words : std::max<double>(std::max(bankRounds(ranges), words), lines / tagsPerCycle);
}

} // namespace hone::model
