#include "runtime/repeats.h"

#include <pthread.h>

namespace hone::runtime {
namespace {

bool isReadable(const HoneLaunch &launch, std::span<const protocol::Place> places) {
  return (launch.arguments || places.empty()) && (launch.config.attrs || !launch.config.numAttrs);
}

uint64_t pair(uint32_t high, uint32_t low) { return uint64_t{high} << 32 | low; }

} // namespace

class Repeats::Key {
public:
  Key(const HoneLaunch &launch, const Keying &keying) {
    const auto &[grid, block, sharedBytes, stream, attributes, attributeCount] = launch.config;
    // A dispatch depends on which attributes there are, but on the value of only one.
    uint64_t kinds = uint64_t{isCooperative(launch)} << 63;
    for (const cudaLaunchAttribute &attribute : std::span(attributes, attributeCount))
      kinds |= uint64_t{1} << attribute.id % 63;
    for (const uint64_t word :
         {keying.number, uint64_t{pthread_self()}, reinterpret_cast<uint64_t>(stream), pair(grid.x, grid.y),
          pair(grid.z, block.x), pair(block.y, block.z), sharedBytes, kinds})
      add(word);
    for (const protocol::Place &place : keying.places)
      add(readPlace(launch, place));
  }

  std::span<const uint64_t> words() const { return std::span(words_).first(count_); }
  uint64_t hash() const { return hash_ >> 40; }

private:
  void add(uint64_t word) {
    constexpr uint64_t goldenRatio = 0x9e3779b97f4a7c15;
    words_[count_++] = word;
    hash_ = (std::rotl(hash_, 23) ^ word) * goldenRatio;
  }

  std::array<uint64_t, 8 + protocol::maxSlots> words_;
  size_t count_ = 0;
  uint64_t hash_ = 0;
};

Repeats::Found Repeats::find(const HoneLaunch &launch, uint64_t changes) {
  const std::lock_guard lock(mutex_);
  const auto keying = keyings_.find(launch.hostFunction);
  if (keying == keyings_.end() || !isReadable(launch, keying->second.places))
    return {};
  const Key key(launch, keying->second);
  Entry *entry = entries_[key.hash() % entries_.size()].get();
  if (!entry || !std::ranges::equal(entry->key, key.words()))
    return {};
  if (entry->left == 0 || entry->changes != changes)
    return {nullptr, 1 + std::exchange(entry->skipped, 0)};
  --entry->left;
  ++entry->skipped;
  return {entry->repeat};
}

void Repeats::record(const HoneLaunch &launch, uint64_t changes, uint64_t launches, bool heedsPointers,
                     Repeat repeat) {
  std::array<protocol::Place, protocol::maxSlots> storage;
  auto *end = storage.begin();
  if (repeat.kernel)
    for (const protocol::Slot &slot : repeat.kernel->summary().slots)
      if (slot.place.source == protocol::Place::Source::Parameter &&
          (heedsPointers || slot.type != protocol::Slot::Type::Pointer))
        *end++ = slot.place;
  const std::span places(storage.begin(), end);
  if (!isReadable(launch, places))
    return;

  const std::lock_guard lock(mutex_);
  Keying &keying = keyings_[launch.hostFunction];
  if (keying.number == 0 || !std::ranges::equal(keying.places, places))
    keying = {{places.begin(), places.end()}, ++lastKeying_};
  const Key key(launch, keying);
  std::unique_ptr<Entry> &entry = entries_[key.hash() % entries_.size()];
  if (!entry)
    entry = std::make_unique<Entry>();
  if (!std::ranges::equal(entry->key, key.words())) {
    entry->key.assign(key.words().begin(), key.words().end());
    entry->seen = entry->skipped = 0;
  }
  // A variant's launches may be spread over many entries, and are thus counted by the time they have doubled.
  entry->seen += launches;
  entry->left = std::min<uint64_t>(repeat.choice.repeats, entry->seen - 1);
  entry->changes = changes;
  entry->repeat = entry->left ? std::make_shared<Repeat>(std::move(repeat)) : nullptr;
}

void Repeats::clear() {
  const std::lock_guard lock(mutex_);
  keyings_.clear();
  entries_ = {};
}

} // namespace hone::runtime
