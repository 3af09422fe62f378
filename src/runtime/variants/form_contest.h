#pragma once

#include "runtime/life/ranking.h"
#include "runtime/variants/contender.h"
#include "runtime/variants/verdict.h"

#include <deque>

namespace hone::runtime {

/// The forms of one variant, which all give the same bits. It times them on the program's own launches, keeps
/// the fastest, and tries again at ever longer intervals, as the data may come to favour another. Once the
/// variant has proved hot, the generic kernel and the tuned forms take part too.
class FormContest {
public:
  /// Takes the variant's forms.
  FormContest(const VariantSupply &supply, protocol::Variant &variant);

  /// `plain` is ready for the launch. A choice without a function is the generic kernel.
  Choice choose(const LaunchView &view, const LoadedVariant &plain);

private:
  // Places among the contenders.
  static constexpr size_t plainForm = 0, genericKernel = 1;

  void admit(std::vector<protocol::Form> forms);
  void warmUp();
  void fetchTunedForms(const LaunchView &view);
  void begin(const LaunchView &view, const LoadedVariant &plain);
  void postpone();
  void collectTimes();
  void conclude(size_t winner);
  std::optional<Choice> takeTurn(const LaunchView &view, const LoadedVariant &plain);
  Choice serve(const LaunchView &view, const LoadedVariant &plain);

  const VariantSupply &supply_;
  const protocol::Facts facts_;
  Verdict verdict_;
  /// A launch that is being timed points into it.
  std::deque<Contender> contenders_;
  size_t champion_ = plainForm;
  /// For launches that the champion cannot serve.
  size_t fallback_ = plainForm;

  Heat heat_;
  bool hot_ = false;
  bool lacksTunedForms_;
  std::shared_ptr<CompileJob> tuning_;
  /// Some contender has never been timed.
  bool hasNewcomers_ = false;
  bool losersHoldMemory_ = false;
  uint64_t nextContest_ = UINT64_MAX;

  std::optional<Ranking> ranking_;
  std::vector<size_t> entrants_;
  /// Of the launch that has begun the contest.
  double threads_ = 0;
  /// Launches in a row that have not brought the contest further.
  unsigned stalled_ = 0;
};

} // namespace hone::runtime
