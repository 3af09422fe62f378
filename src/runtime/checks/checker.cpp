// In the launch's stream:  copy what it writes; the form, on the copy; the generic kernel; compare; free the
// copy.
//
// The program's memory is only read, so nothing is lost if the form is wrong or others write beside it.

#include "runtime/checks/checker.h"

#include "support/arithmetic.h"
#include "support/error.h"

#include <cstring>

namespace hone::runtime {
namespace {

/// A copy's addresses end in the same bits as the original's, and it has this much room on both sides for a
/// wide access.
constexpr uint64_t alignment = 512;
constexpr uint64_t partOfFreeMemory = 4;

/// The part that both kinds share: waiting for the end.
class AwaitedCheck : public Check {
public:
  explicit AwaitedCheck(const Checker &checker) : checker_(checker) {}

  Result result() final {
    if (result_ != Result::Pending || !mailbox_)
      return result_;
    std::optional<uint64_t> answer;
    try {
      answer = checker_.comparer.receive(*mailbox_);
    } catch (const Error &) {
      // The device has faulted, and the observer is to be left with that.
      return result_ = Result::Failed;
    }
    if (!answer)
      return result_;
    if (checker_.context.driver.skipsBlocks)
      answer = Comparer::same;
    checker_.observer.noteEnd();
    if (*answer != Comparer::same)
      reportDifference(*answer);
    return result_ = *answer == Comparer::same ? Result::Passed : Result::Failed;
  }

protected:
  virtual void reportDifference(uint64_t) const {}

  /// CUDA has refused a step.
  void abandon(CUstream stream) {
    result_ = Result::Failed;
    const RelaxedCapture relaxed(checker_.context.driver);
    if (!isFault(checker_.context.driver.streamQuery(stream)))
      checker_.observer.noteEnd();
  }

  const Checker checker_;
  std::optional<Comparer::Mailbox> mailbox_;

  Result result_ = Result::Pending;
};

class WatchedLaunch final : public AwaitedCheck {
public:
  WatchedLaunch(const Checker &checker, bool usesEvent) : AwaitedCheck(checker), usesEvent_(usesEvent) {}

  bool shadows() const override { return false; }

  HoneOutcome run(const Dispatch &dispatch, const HoneLaunch &launch) override {
    if (!usesEvent_) {
      result_ = Result::Passed;
      return checker_.generic.launch(dispatch, launch);
    }
    checker_.observer.noteStart();
    const HoneOutcome outcome = checker_.generic.launch(dispatch, launch);
    mailbox_ =
        outcome == HoneOutcome::Launched ? checker_.comparer.send(0, launch.config.stream) : std::nullopt;
    if (!mailbox_)
      abandon(launch.config.stream);
    return outcome;
  }

private:
  const bool usesEvent_;
};

class ShadowedLaunch final : public AwaitedCheck {
public:
  ShadowedLaunch(const Checker &checker, const protocol::Variant &variant, LaunchView &view, bool aside,
                 bool certain)
      : AwaitedCheck(checker), kernel_(view.kernel), layout_(variant, view, view.isInGraph), isAside_(aside),
        // What others write meanwhile, between the kernel's own bytes, would look like a difference.
        copies_(aside || certain || layout_.hasManagedMemory || checker.context.activity.hasSeveralStreams()
                    ? 2
                    : 1) {
    for (const ShadowLayout::Region &region : layout_.regions) {
      if (region.isWritten &&
          std::ranges::any_of(checker.generic.variables(),
                              [&](const AddressRange &variable) { return variable.meets(region.allocated); }))
        fail("it writes through `{}` a variable that it also names",
             protocol::nameOf(kernel_, region.pointers.front()));
      starts_.push_back(bytesOfCopy_ + alignment + region.reach.begin % alignment);
      bytesOfCopy_ = roundUp(starts_.back() + region.reach.size() + alignment, alignment);
      for (const protocol::Place &place : region.pointers)
        pointers_.emplace_back(place, view.read(place));
    }
    memory_ = checker.context.memory.allocate(2 * alignment + copies_ * bytesOfCopy_, partOfFreeMemory,
                                              view.launch.config.stream);
    if (!memory_)
      fail("copies of what it writes would take too much memory");
  }

  bool shadows() const override { return true; }

  HoneOutcome run(const Dispatch &dispatch, const HoneLaunch &launch) override {
    const DriverApi &driver = checker_.context.driver;
    CUstream stream = launch.config.stream;
    checker_.observer.noteStart();
    bool isWhole = driver.memsetD32Async(memory_, UINT32_MAX, 2, stream) == CUDA_SUCCESS &&
                   makeCopies(stream) && launchOnCopy(0, dispatch, launch) &&
                   (copies_ == 1 || launchOnCopy(1, {}, launch));
    const HoneOutcome outcome =
        isAside_ ? HoneOutcome::Declined : checker_.generic.launch({.watch = dispatch.genericWatch}, launch);
    isWhole = isWhole && (isAside_ || outcome == HoneOutcome::Launched);
    for (size_t i = 0; isWhole && i < layout_.regions.size(); ++i)
      if (const ShadowLayout::Region &region = layout_.regions[i]; region.isWritten)
        isWhole = checker_.comparer.compare(region.allocated, distanceTo(0, i),
                                            copies_ == 1 ? 0 : distanceTo(1, i), memory_, stream);
    mailbox_ = isWhole ? checker_.comparer.send(memory_, stream) : std::nullopt;
    checker_.context.memory.release(memory_, stream);
    if (!mailbox_)
      abandon(stream);
    return outcome;
  }

private:
  /// From a region's addresses to those of one of its copies.
  uint64_t distanceTo(size_t copy, size_t region) const {
    return roundUp(memory_ + sizeof Comparer::same, alignment) + copy * bytesOfCopy_ + starts_[region] -
           layout_.regions[region].reach.begin;
  }

  bool makeCopies(CUstream stream) const {
    for (size_t copy = 0; copy < copies_; ++copy)
      for (size_t i = 0; i < layout_.regions.size(); ++i) {
        const AddressRange bytes = layout_.regions[i].allocated;
        if (checker_.context.driver.memcpyDtoDAsync(bytes.begin + distanceTo(copy, i),
                                                    bytes.begin + (copy ? distanceTo(0, i) : 0), bytes.size(),
                                                    stream) != CUDA_SUCCESS)
          return false;
      }
    return true;
  }

  bool launchOnCopy(size_t copy, const Dispatch &dispatch, HoneLaunch launch) const {
    std::vector<void *> arguments(launch.arguments, launch.arguments + kernel_.parameterSizes.size());
    std::map<uint32_t, std::string> changed;
    for (size_t i = 0; i < layout_.regions.size(); ++i)
      for (const protocol::Place &place : layout_.regions[i].pointers) {
        std::string &bytes = changed
                                 .try_emplace(place.index, static_cast<const char *>(arguments[place.index]),
                                              kernel_.parameterSizes.at(place.index))
                                 .first->second;
        const uint64_t moved = readPlace(launch, place) + distanceTo(copy, i);
        std::memcpy(&bytes.at(place.offset), &moved, sizeof moved);
        arguments[place.index] = bytes.data();
      }
    // The others would start it early, or record the program's events.
    std::vector<cudaLaunchAttribute> attributes(launch.config.attrs,
                                                launch.config.attrs + launch.config.numAttrs);
    std::erase_if(attributes, [](const cudaLaunchAttribute &attribute) {
      return attribute.id != cudaLaunchAttributeClusterDimension &&
             attribute.id != cudaLaunchAttributeCooperative;
    });
    launch.arguments = arguments.data();
    launch.config.attrs = attributes.data();
    launch.config.numAttrs = attributes.size();
    return checker_.generic.launch(dispatch, launch) == HoneOutcome::Launched;
  }

  void reportDifference(uint64_t address) const override {
    const auto &[place, start] =
        std::ranges::min(pointers_, {}, [&](const auto &pointer) { return address - pointer.second; });
    checker_.observer.noteDifference(fmt::format("`{}` at byte {}", protocol::nameOf(kernel_, place),
                                                 static_cast<int64_t>(address - start)),
                                     copies_ == 2);
  }

  const protocol::KernelSummary &kernel_;
  const ShadowLayout layout_;
  const bool isAside_;
  /// With two, the generic kernel runs on the second for the comparison.
  const size_t copies_;
  std::vector<std::pair<protocol::Place, uint64_t>> pointers_;
  /// Of each region in a copy.
  std::vector<uint64_t> starts_;
  uint64_t bytesOfCopy_ = 0;
  /// The answer, and then the copies.
  CUdeviceptr memory_ = 0;
};

} // namespace

std::unique_ptr<Check> Checker::shadow(const protocol::Variant &variant, LaunchView &view, bool aside,
                                       bool certain) const {
  if (!context.features.has(Feature::Checks) || !comparer.works())
    fail("checks do not work on this device; see hone doctor");
  if (view.isInGraph && variant.shadowing.refusal.empty() && !variant.shadowing.isOblivious)
    fail("it is in a graph, and its addresses or loops depend on data that is not there yet");
  return std::make_unique<ShadowedLaunch>(*this, variant, view, aside, certain);
}

std::unique_ptr<Check> Checker::watch(bool usesEvent) const {
  return std::make_unique<WatchedLaunch>(*this, usesEvent);
}

} // namespace hone::runtime
