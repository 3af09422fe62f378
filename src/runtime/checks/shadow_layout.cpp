#include "runtime/checks/shadow_layout.h"

#include "support/error.h"

namespace hone::runtime {
namespace {

/// No GPU has so much.
constexpr uint64_t endless = uint64_t{1} << 40;

struct Pointer {
  const protocol::Buffer *buffer;
  Reach reach;
  Allocation home;
  AddressRange bytes;
};

/// Whether the two may touch the same bytes. One without a bound is taken to stay clear of what it does not
/// begin in: if it does not, the check fails, but no memory is harmed.
bool mayShare(const Pointer &pointer, const ShadowLayout::Region &region, LaunchView &view) {
  return pointer.bytes.size() >= endless
             ? region.allocated.holds(pointer.reach.address)
             : view.memory.allocatedPart(pointer.bytes, pointer.reach.anchor()).meets(region.allocated);
}

} // namespace

ShadowLayout::ShadowLayout(const protocol::Variant &variant, LaunchView &view, bool copiesAll) {
  if (!variant.shadowing.refusal.empty())
    fail("{}", variant.shadowing.refusal);
  std::vector<Pointer> pointers;
  for (const protocol::Buffer &buffer : variant.shadowing.buffers)
    if (const Reach reach(view.read(buffer.place), buffer.extent, {view.kernel.slots, view.values});
        reach.address != 0 && !reach.bytes.empty()) {
      const Allocation home = view.memory.find(reach.anchor());
      pointers.push_back({&buffer, reach, home, reach.confinedTo(home)});
    }
  std::ranges::partition(pointers, [](const Pointer &pointer) { return pointer.buffer->isWritten; });

  for (const Pointer &pointer : pointers) {
    const protocol::Buffer &buffer = *pointer.buffer;
    const auto shares = [&](const Region &region) { return mayShare(pointer, region, view); };
    if (!buffer.isWritten && !copiesAll && std::ranges::none_of(regions, [&](const Region &region) {
          return region.isWritten && shares(region);
        }))
      continue;
    const std::string name = protocol::nameOf(view.kernel, buffer.place);
    if (pointer.bytes.size() >= endless)
      fail("what it reaches through `{}` has no bound", name);
    Region own{pointer.bytes,
               view.memory.allocatedPart(pointer.bytes, pointer.reach.anchor()),
               buffer.isWritten,
               {buffer.place}};
    if (own.allocated.empty() || !own.allocated.holds(pointer.bytes.within(pointer.reach.firstSteps)))
      fail("`{}` may lead out of one allocation of device memory", name);
    // A search reads ahead as far as the original's allocation goes.
    if (!buffer.isMovable || (!buffer.isWritten && !variant.assumed.tables.empty()))
      fail("it could tell `{}` from a copy", name);
    hasManagedMemory |= pointer.home.kind == Allocation::Kind::Managed;

    const auto hull = [](AddressRange one, AddressRange other) {
      return AddressRange{std::min(one.begin, other.begin), std::max(one.end, other.end)};
    };
    std::erase_if(regions, [&](const Region &region) {
      if (!shares(region))
        return false;
      own = {hull(own.reach, region.reach), hull(own.allocated, region.allocated),
             own.isWritten || region.isWritten, std::move(own.pointers)};
      own.pointers.insert(own.pointers.end(), region.pointers.begin(), region.pointers.end());
      return true;
    });
    regions.push_back(std::move(own));
  }
}

} // namespace hone::runtime
