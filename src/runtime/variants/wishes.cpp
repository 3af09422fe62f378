#include "runtime/variants/wishes.h"

#include "cache/variant_entries.h"
#include "runtime/variants/embedded_kernels.h"

namespace hone::runtime {
namespace {

using namespace std::chrono_literals;
using SteadyClock = std::chrono::steady_clock;

constexpr const char *entryName = "wishes";
constexpr size_t maxWishes = 128, maxThreads = 16;
/// No compile begins after the first of these, and the program waits for none after the second.
constexpr SteadyClock::duration startingTime = 4s, waitingTime = 6s;

/// In instructions.
double weightOf(const protocol::Wish &wish) {
  // However little a launch does, it takes the device as long as this would.
  constexpr double leastWork = 1 << 22;
  constexpr double launchesOfGraph = 64;
  double work = static_cast<double>(wish.request.kernel.work);
  for (size_t axis = 0; axis < 3; ++axis)
    work *= static_cast<double>(wish.request.launch.grid[axis]) * wish.request.launch.block[axis];
  return std::max(work, leastWork) * static_cast<double>(wish.launches) *
         (wish.isInGraph ? launchesOfGraph : 1);
}

/// The facts that the wish's launch would ask for, once a compile has shown what its pointers reach.
protocol::Facts regrouped(const protocol::Wish &wish, const protocol::Variant &variant) {
  protocol::Facts facts = wish.request.assumed.facts;
  MemoryMap memory(wish.allocations);
  Overlap(memory, {wish.request.kernel.slots, wish.request.launch.values}, !wish.isInGraph)
      .group(variant.extents, facts);
  return facts;
}

} // namespace

void storeWishes(const CompileQueue &queue, const HoneProgram &program, std::vector<protocol::Wish> wishes) {
  const std::string key = queue.programKey(identityOf(program));
  if (wishes.empty())
    return queue.cache().records().remove(key, entryName);
  std::ranges::sort(wishes, std::greater(), weightOf);
  wishes.resize(std::min(wishes.size(), maxWishes));
  queue.cache().records().store(key, entryName, protocol::encode(wishes));
  log("the next run will compile {} {} while it starts", wishes.size(),
      wishes.size() == 1 ? "variant" : "variants");
}

WishGranter::WishGranter(CompilerSettings settings)
    : queue_(std::move(settings), std::clamp<size_t>(std::thread::hardware_concurrency(), 1, maxThreads)) {}

void WishGranter::start(const HoneProgram &program) {
  const std::optional<std::string> bytes =
      queue_.cache().records().find(queue_.programKey(identityOf(program)), entryName);
  if (!bytes)
    return;
  const Time now = SteadyClock::now();
  const std::lock_guard lock(mutex_);
  deadline_ = now + waitingTime;
  // Copied, as a library may be closed meanwhile.
  const std::map<std::string, std::string_view> embedded = imagesOf(program);
  const auto images = std::make_shared<std::map<std::string, std::string>>();
  std::vector<protocol::Wish> wishes = protocol::decode<std::vector<protocol::Wish>>(*bytes);
  std::erase_if(wishes, [&](const protocol::Wish &wish) {
    const auto image = embedded.find(wish.request.kernel.imageDigest);
    return image == embedded.end() || (images->try_emplace(image->first, image->second), false);
  });
  // Two that differ only in what has been left dynamic have become the same.
  std::set<std::string> seen;
  for (protocol::Wish &wish : wishes)
    if (const protocol::CompileRequest &request = wish.request;
        seen.insert(request.kernel.imageDigest + request.kernel.name + std::to_string(request.deviceArch) +
                    protocol::encode(request.assumed))
            .second)
      queue_.workers().add([this, images, now, wish = std::move(wish)]() mutable {
        wish.request.image = images->at(wish.request.kernel.imageDigest);
        try {
          grant(std::move(wish), now);
        } catch (const std::exception &error) {
          log("{}", error.what());
        }
      });
}

std::set<std::string> WishGranter::await() {
  std::unique_lock lock(mutex_);
  const Time deadline = deadline_;
  lock.unlock();
  queue_.workers().waitUntil(deadline);
  lock.lock();
  return std::exchange(keys_, {});
}

std::optional<protocol::Variant> WishGranter::provide(const protocol::Wish &wish, Time start) {
  if (SteadyClock::now() > start + startingTime)
    return std::nullopt;
  const protocol::CompileRequest &request = wish.request;
  const std::string key = *CacheKeys{queue_.kernelKey(request.kernel, request.deviceArch, request.recipe)}.of(
      kindOf(request.assumed), request.round);
  const bool tunes = request.round == protocol::Round::Tuning;
  std::optional<protocol::Variant> variant;
  if (!tunes)
    variant = cache::find<protocol::Variant>(queue_.cache(), key, request.assumed);
  const cache::Cache records = queue_.cache().records();
  // What has failed, or outlasted the wait, is left to a run that is long enough to compile it in the
  // background.
  const std::string failure = "failed-" + cache::nameOf<protocol::Variant>(request.assumed);
  if ((tunes ? !cache::find<protocol::TunedForms>(queue_.cache(), key, request.assumed) : !variant) &&
      !records.find(key, failure)) {
    variant = queue_.compile({request, key, std::max<uint64_t>(wish.launches, 1)});
    if (!variant && (!queue_.workers().hasStopped() || SteadyClock::now() > start + waitingTime) &&
        records.isWritable())
      records.store(key, failure, "");
  }
  const std::lock_guard lock(mutex_);
  keys_.insert(key);
  return variant && !variant->forms.empty() ? variant : std::nullopt;
}

void WishGranter::grant(protocol::Wish wish, Time start) {
  protocol::CompileRequest &request = wish.request;
  std::optional<protocol::Variant> variant = provide(wish, start);
  if (protocol::Facts facts = variant ? regrouped(wish, *variant) : request.assumed.facts;
      facts != request.assumed.facts) {
    request.assumed.facts = std::move(facts);
    variant = provide(wish, start);
  }
  if (!variant || !request.recipe.empty())
    return;
  request.assumed = std::move(variant->assumed);
  request.round = protocol::Round::Tuning;
  provide(wish, start);
}

} // namespace hone::runtime
