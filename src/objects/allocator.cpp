// SharedOA: the device's allocator of polymorphic objects, which packs those of each class together.
//
// A class fills its region of the arena first. If the settings allow, it then takes chunks from the device
// heap, each of which goes back as soon as it is empty. Where no chunk is to be had, malloc serves the object
// itself, and failing that another class lends a slot: a few survivors can keep its chunks alive all over the
// heap.
//
// A pool offers the free slots of one chunk as tickets, which a warp takes with one atomic addition. A ticket
// is a right to some slot, and keeps the chunk alive as an object does. The lock is only for changing chunks.

#include "objects/layout.h"

#include <stddef.h>

extern "C" {
void *malloc(size_t);
void free(void *);
extern const hone::objects::Settings __hone_object_settings;
}

namespace hone::objects {
namespace {

constexpr uint32_t headerBytes = 512, pagesPerChunk = chunkBytes / pageBytes;
/// Holes are filled once they are this part of the slots. Fewer would not pay for the search.
constexpr uint32_t reuseDivisor = 16;

/// Keeps an argument out of deduction.
template <class T> struct Same {
  using Type = T;
};

template <class T> T read(const T &place) {
  return __scoped_atomic_load_n(&place, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
}

template <class T> void write(T &place, typename Same<T>::Type value) {
  __scoped_atomic_store_n(&place, value, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
}

/// Returns the old value.
template <class T> T add(T &place, typename Same<T>::Type amount) {
  return __scoped_atomic_fetch_add(&place, amount, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
}

uint32_t setBits(uint32_t &word, uint32_t bits) {
  return __scoped_atomic_fetch_or(&word, bits, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
}

uint32_t clearBits(uint32_t &word, uint32_t bits) {
  return __scoped_atomic_fetch_and(&word, ~bits, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
}

template <class T> bool replace(T &place, typename Same<T>::Type expected, typename Same<T>::Type value) {
  return __scoped_atomic_compare_exchange_n(&place, &expected, value, false, __ATOMIC_RELAXED,
                                            __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
}

void fence() { asm volatile("fence.acq_rel.gpu;" ::: "memory"); }

void pause() { asm volatile("nanosleep.u32 200;" ::: "memory"); }

uintptr_t addressOf(const void *pointer) { return reinterpret_cast<uintptr_t>(pointer); }

uintptr_t roundUpToPage(uintptr_t address) { return (address + pageBytes - 1) & -uintptr_t{pageBytes}; }

/// The lanes of the warp that are here with the same key.
class Peers {
public:
  explicit Peers(uint64_t key) : lanes_(__nvvm_match_any_sync_i64(__nvvm_activemask(), key)) {}

  uint32_t count() const { return __builtin_popcount(lanes_); }
  uint32_t rank() const { return __builtin_popcount(lanes_ & __nvvm_read_ptx_sreg_lanemask_lt()); }
  void wait() const { __nvvm_bar_warp_sync(lanes_); }

  /// The value of the lane with rank 0.
  uint64_t broadcast(uint64_t value) const {
    const auto half = [&](int shift) -> uint64_t {
      return static_cast<uint32_t>(
          __nvvm_shfl_sync_idx_i32(lanes_, static_cast<int>(value >> shift), __builtin_ctz(lanes_), 31));
    };
    return half(0) | half(32) << 32;
  }

private:
  uint32_t lanes_;
};

struct alignas(8) Kind {
  uint16_t number, stride, capacity;
  /// Whether a call may take the class from the address.
  uint16_t isTyped;
};

/// The first bytes of a chunk. Its memory may have had another use in the same launch, so every read is
/// atomic, which passes the L1 cache by.
struct Chunk {
  uint64_t kind;
  /// What malloc gave; null in the arena.
  void *block;
  Chunk *next, *previous;
  /// The free slots for which there are no tickets. Whoever raises it to the capacity owns the chunk.
  uint32_t available;
  alignas(16) uint32_t taken[chunkBytes / objectAlignment / 32];

  uintptr_t objects() const { return addressOf(this) + headerBytes; }

  /// For the holder of a ticket, which in a new chunk names a free slot.
  uint32_t claimSlot(uint32_t ticket, uint32_t capacity) {
    if (const uint32_t bit = 1U << ticket % 32; !(setBits(taken[ticket / 32], bit) & bit))
      return ticket;
    const uint32_t words = (capacity + 31) / 32;
    for (uint32_t word = ticket % words;; word = word + 1 == words ? 0 : word + 1) {
      const uint32_t exist = word == capacity / 32 ? (1U << capacity % 32) - 1 : ~0U;
      for (uint32_t holes = exist & ~read(taken[word]); holes != 0;) {
        const uint32_t place = __builtin_ctz(holes), before = setBits(taken[word], 1U << place);
        if (!(before >> place & 1))
          return word * 32 + place;
        holes &= ~before;
      }
    }
  }

  void *claimObject(uint32_t ticket, const Kind &kind) {
    const uintptr_t slot = claimSlot(ticket, kind.capacity);
    fence(); // The slot's last user has finished with it.
    return reinterpret_cast<void *>(objects() + slot * kind.stride);
  }
};
static_assert(sizeof(Chunk) <= headerBytes);

/// A chunk and its next ticket, in one word. Tickets run up to the capacity, and past it while a new offer is
/// being made, by at most the number of resident threads.
struct Offer {
  static constexpr int ticketBits = 27;
  uint64_t word = 0;

  static Offer of(const Chunk *chunk, uint32_t ticket) {
    return {addressOf(chunk) >> pageShift << ticketBits | ticket};
  }
  Chunk *chunk() const { return reinterpret_cast<Chunk *>(word >> ticketBits << pageShift); }
  uint32_t ticket() const { return word % (1 << ticketBits); }
  bool isOpen(const Kind &kind) const { return chunk() && ticket() < kind.capacity; }
};

struct alignas(128) Pool {
  uint64_t offer;
  /// Zero until it has had a chunk.
  uint64_t kind;
  /// The sum of the chunks' `available`, give or take what is under way.
  int32_t available;
  uint32_t lock;
  // The lock guards these, and the chunks' links.
  Chunk *ring;
  uint32_t chunks, arenaChunks;

  bool tryLock() {
    if (read(lock) != 0 || !replace(lock, 0, 1))
      return false;
    fence();
    return true;
  }

  void unlock() {
    fence();
    write(lock, 0);
  }

  void link(Chunk &chunk) {
    Chunk *next = read(ring) ? read(ring) : &chunk, *previous = read(ring) ? read(next->previous) : &chunk;
    write(chunk.next, next);
    write(chunk.previous, previous);
    write(next->previous, &chunk);
    write(previous->next, &chunk);
    write(ring, next);
    write(chunks, read(chunks) + 1);
  }

  void unlink(Chunk &chunk) {
    Chunk *next = read(chunk.next), *previous = read(chunk.previous);
    write(next->previous, previous);
    write(previous->next, next);
    if (read(ring) == &chunk)
      write(ring, next == &chunk ? nullptr : next);
    write(chunks, read(chunks) - 1);
  }

  bool hasManyHoles(const Kind &kind) const {
    return read(available) >= static_cast<int32_t>(read(chunks) * (kind.capacity / reuseDivisor));
  }

  /// Goes on round the ring to the first chunk with that many available slots.
  Offer offerHoles(const Kind &kind, uint32_t least) {
    Chunk *chunk = read(ring);
    for (uint32_t left = read(chunks); left > 0; --left, chunk = read(chunk->next))
      for (uint32_t holes; (holes = read(chunk->available)) >= least;) {
        if (holes == kind.capacity && read(chunk->block))
          break;
        if (replace(chunk->available, holes, 0)) {
          add(available, -static_cast<int32_t>(holes));
          write(ring, read(chunk->next));
          return Offer::of(chunk, kind.capacity - holes);
        }
      }
    return {};
  }

  /// Makes slots available, and returns how many of the chunk's are not.
  uint32_t returnSlots(Chunk &chunk, const Kind &kind, uint32_t count) {
    add(available, static_cast<int32_t>(count));
    return kind.capacity - add(chunk.available, count) - count;
  }

  /// Ends the offer if it is of just that many tickets for that chunk, which then are the caller's.
  bool withdraw(const Chunk *chunk, const Kind &kind, uint32_t tickets) {
    const uint64_t word = Offer::of(chunk, kind.capacity - tickets).word;
    return read(offer) == word && replace(offer, word, 0);
  }
};

/// From a page to its chunk and class. Pages a gigabyte apart share an entry, which its key tells apart.
class PageTable {
public:
  /// A plain load: an entry changes only with the vtable pointers in its page, and is ordered as they are.
  uint32_t classAt(uintptr_t address) { return (entryOf(address) ^ keyOf(address)) & ~placeMask; }

  void markMixed(uintptr_t address) {
    if (classAt(address) <= maxClasses)
      setBits(entryOf(address), mixedBit);
  }

  Chunk *chunkAt(uintptr_t address) {
    const uint32_t entry = read(entryOf(address)) ^ keyOf(address);
    const uintptr_t page = (address >> pageShift) - ((entry & placeMask) >> placeShift);
    return entry >> keyShift == 0 ? reinterpret_cast<Chunk *>(page << pageShift) : nullptr;
  }

  /// Enters all of the chunk's pages, or none.
  bool enter(uintptr_t chunk, const Kind &kind) {
    uint32_t entered = 0;
#pragma unroll 4 // So that the exchanges overlap.
    for (uint32_t page = 0; page < pagesPerChunk; ++page) {
      const uintptr_t address = chunk + page * pageBytes;
      const uint32_t entry =
          keyOf(address) | (kind.isTyped ? 0 : mixedBit) | page << placeShift | kind.number;
      entered |= uint32_t{replace(entryOf(address), 0, entry)} << page;
    }
    if (entered != allPages)
      remove(chunk, entered);
    return entered == allPages;
  }

  void remove(uintptr_t chunk, uint32_t pages = allPages) {
    for (; pages != 0; pages &= pages - 1)
      write(entryOf(chunk + __builtin_ctz(pages) * pageBytes), 0);
  }

private:
  static constexpr uint32_t allPages = (1 << pagesPerChunk) - 1;
  // From the top, an entry has the key, the mixed bit, the page's place in its chunk, and the class.
  static constexpr uint32_t indexBits = 18, keyShift = 13, mixedBit = 1 << 12, placeShift = 8,
                            placeMask = mixedBit - (1 << placeShift);

  /// Inverted, so that an empty entry has no address's key.
  static uint32_t keyOf(uintptr_t address) {
    return ~static_cast<uint32_t>(address >> (pageShift + indexBits)) << keyShift;
  }
  uint32_t &entryOf(uintptr_t address) { return entries_[(address >> pageShift) % (1 << indexBits)]; }

  uint32_t entries_[1 << indexBits];
};

} // namespace

struct State {
  PageTable pages;
  Pool pools[maxClasses];
  /// Set once the arena holds an object that is not of its region's class.
  uint32_t arenaIsMixed;

  uintptr_t arena() const { return roundUpToPage(addressOf(this + 1)); }

  static uint32_t regionBytes() { return 1U << __hone_object_settings.regionShift; }

  static bool hasUsedRegion(const Pool &pool) { return read(pool.arenaChunks) == regionBytes() / chunkBytes; }

  /// The number of the region, from 0, if that is less than the number of classes.
  uintptr_t regionOf(uintptr_t address) const {
    return (address - arena()) >> __hone_object_settings.regionShift;
  }

  Chunk *chunkAt(uintptr_t address) {
    if (regionOf(address) >= __hone_object_settings.classes)
      return __hone_object_settings.growsIntoHeap ? pages.chunkAt(address) : nullptr;
    const auto offset = static_cast<uint32_t>(address - arena()) % regionBytes();
    return reinterpret_cast<Chunk *>(address - offset % chunkBytes);
  }

  Chunk *takeFromArena(Pool &pool, const Kind &kind) {
    const auto [classes, regionShift, lookup, growsIntoHeap] = __hone_object_settings;
    const uintptr_t offset = uintptr_t{read(pool.arenaChunks)} * chunkBytes;
    if (hasUsedRegion(pool) || (lookup == Lookup::ByAddressBits && !kind.isTyped))
      return nullptr;
    add(pool.arenaChunks, 1);
    const uintptr_t start = arena() + ((kind.number - uintptr_t{1}) << regionShift) + offset;
    if (lookup == Lookup::ByRange)
      pages.enter(start, kind); // Without its entries, calls read the object.
    return reinterpret_cast<Chunk *>(start);
  }

  Chunk *takeFromHeap(const Kind &kind) {
    void *block = malloc(chunkBytes + pageBytes - objectAlignment);
    const uintptr_t start = roundUpToPage(addressOf(block));
    if (!block || !pages.enter(start, kind)) {
      free(block);
      return nullptr;
    }
    auto *chunk = reinterpret_cast<Chunk *>(start);
    write(chunk->block, block);
    write(chunk->available, 0);
    __builtin_memset(chunk->taken, 0, sizeof chunk->taken);
    return chunk;
  }

  /// Under the lock.
  Offer nextOffer(Pool &pool, const Kind &kind) {
    if (pool.hasManyHoles(kind))
      if (const Offer offer = pool.offerHoles(kind, kind.capacity / reuseDivisor); offer.chunk())
        return offer;
    Chunk *chunk = takeFromArena(pool, kind);
    if (!chunk && !__hone_object_settings.growsIntoHeap)
      return {};
    if (!chunk)
      chunk = takeFromHeap(kind);
    if (!chunk)
      return read(pool.available) > 0 ? pool.offerHoles(kind, 1) : Offer();
    write(chunk->kind, __builtin_bit_cast(uint64_t, kind));
    write(pool.kind, __builtin_bit_cast(uint64_t, kind));
    pool.link(*chunk);
    return Offer::of(chunk, 0);
  }

  /// Such a pool is passed by, so that its objects do not queue for the lock on their way to malloc.
  static bool isFull(const Pool &pool, const Kind &kind) {
    return !__hone_object_settings.growsIntoHeap && hasUsedRegion(pool) && !pool.hasManyHoles(kind) &&
           !Offer{read(pool.offer)}.isOpen(kind);
  }

  /// The first of `count` tickets, which is good unless there is no room. The later ones may not be.
  [[gnu::always_inline]] Offer takeTickets(const Kind &kind, uint32_t count, bool mayGrow = true) {
    Pool &pool = pools[kind.number - 1];
    if (mayGrow && isFull(pool, kind))
      return {};
    for (;;) {
      if (const Offer offer{add(pool.offer, count)}; offer.isOpen(kind)) {
        fence(); // With the one before the offer was made, this orders the clearing of the chunk's header.
        return offer;
      }
      for (; !Offer{read(pool.offer)}.isOpen(kind); pause()) {
        if (!pool.tryLock())
          continue;
        if (Offer{read(pool.offer)}.isOpen(kind)) {
          pool.unlock();
          break;
        }
        const Offer offer = mayGrow ? nextOffer(pool, kind) : pool.offerHoles(kind, 1);
        fence();
        write(pool.offer, offer.word + count);
        pool.unlock();
        return offer;
      }
    }
  }

  /// A free slot of any class that has large enough ones, or null.
  void *borrowSlot(uint32_t bytes) {
    for (uint32_t index = 0; index < __hone_object_settings.classes; ++index) {
      const Pool &pool = pools[index];
      const auto kind = __builtin_bit_cast(Kind, read(pool.kind));
      if (kind.stride < bytes || (read(pool.available) <= 0 && !Offer{read(pool.offer)}.isOpen(kind)))
        continue;
      if (const Offer offer = takeTickets(kind, 1, /*mayGrow=*/false); offer.chunk()) {
        void *object = offer.chunk()->claimObject(offer.ticket(), kind);
        pages.markMixed(addressOf(object));
        pages.markMixed(addressOf(object) + bytes - 1);
        return object;
      }
    }
    return nullptr;
  }

  void returnToHeap(Chunk &chunk, const Kind &kind) {
    Pool &pool = pools[kind.number - 1];
    while (!pool.tryLock())
      pause();
    pool.unlink(chunk);
    add(pool.available, -kind.capacity);
    pool.unlock();
    pages.remove(addressOf(&chunk));
    void *block = read(chunk.block);
    fence();
    free(block);
  }
};
static_assert(sizeof(State) + pageBytes <= stateBytes);

extern "C" {

// These two are given the variable, so a variant need not inline them to hand them the original's.
// gpu/register_fitting.cpp knows their names.

/// Null if the heap is full.
[[gnu::noinline]] void *__hone_new_object(State &state, uint64_t description) {
  const auto kind = __builtin_bit_cast(Kind, description);
  for (;;) {
    const Peers peers(description);
    const uint32_t rank = peers.rank();
    const Offer offer{peers.broadcast(rank == 0 ? state.takeTickets(kind, peers.count()).word : 0)};
    peers.wait(); // A shuffle orders no memory.
    if (!offer.chunk())
      break;
    if (const uint32_t ticket = offer.ticket() + rank; ticket < kind.capacity)
      return offer.chunk()->claimObject(ticket, kind);
  }
  void *object = malloc(kind.stride);
  fence(); // The L1 cache may still have the entry of a chunk that was there.
  // One stranger would cost TypePointer its whole arena.
  return object || __hone_object_settings.lookup == Lookup::ByAddressBits ? object
                                                                          : state.borrowSlot(kind.stride);
}

/// Stands in for free.
[[gnu::noinline]] void __hone_free(State &state, void *object) {
  Chunk *chunk = state.chunkAt(addressOf(object));
  if (!chunk)
    return free(object);
  const auto kind = __builtin_bit_cast(Kind, read(chunk->kind));
  const bool isInHeap = read(chunk->block);
  const uint32_t slot = static_cast<uint32_t>(addressOf(object) - chunk->objects()) / kind.stride;
  fence();
  // A second free of one object must not upset the counts.
  if (const uint32_t bit = 1U << slot % 32; !(clearBits(chunk->taken[slot / 32], bit) & bit))
    return;
  const Peers peers(addressOf(chunk));
  peers.wait();
  if (peers.rank() != 0)
    return;
  fence();
  Pool &pool = state.pools[kind.number - 1];
  uint32_t inUse = pool.returnSlots(*chunk, kind, peers.count());
  if (!isInHeap)
    return;
  while (inUse != 0 && pool.withdraw(chunk, kind, inUse))
    inUse = pool.returnSlots(*chunk, kind, inUse);
  if (inUse == 0)
    state.returnToHeap(*chunk, kind);
}

/// What __hone_new_object is told of a class. Its arguments are constants.
[[gnu::always_inline]] uint64_t __hone_describe_class(uint32_t number, uint32_t size, uint32_t isTyped) {
  const uint32_t stride = (size + objectAlignment - 1) & -objectAlignment;
  return __builtin_bit_cast(uint64_t, Kind(number, stride, (chunkBytes - headerBytes) / stride, isTyped));
}

/// COAL or TypePointer. `mayBeMixed` says whether the module ever calls the next function.
[[gnu::always_inline]] uint32_t __hone_class_at(State &state, const void *object, uint32_t mayBeMixed) {
  if (__hone_object_settings.lookup == Lookup::ByRange)
    return state.pages.classAt(addressOf(object));
  const uintptr_t region = state.regionOf(addressOf(object));
  return region < __hone_object_settings.classes && !(mayBeMixed && state.arenaIsMixed) ? region + 1 : ~0U;
}

/// A vtable pointer of that class is stored there. If the address says another, it is no longer believed.
[[gnu::always_inline]] void __hone_note_class(State &state, const void *place, uint32_t number) {
  const uint32_t believed = __hone_class_at(state, place, true);
  if (believed > maxClasses || believed == number)
    return;
  if (__hone_object_settings.lookup == Lookup::ByRange)
    state.pages.markMixed(addressOf(place));
  else
    write(state.arenaIsMixed, 1);
}
}

} // namespace hone::objects
