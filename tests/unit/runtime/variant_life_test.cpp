#include "forms.h"
#include "runtime/life/variant_life.h"
#include "support/error.h"

#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <random>
#include <ranges>
#include <set>

namespace hone::runtime {
namespace {

using State = VariantLife::State;
using Counts = std::map<std::string, unsigned>;

const protocol::Facts facts = {{1, protocol::Fact::Kind::Equals}};

/// A compiler, cache, device and clock that follow a script. Time is counted in launches.
struct Script final : Compiler, Archive, Device, Clock {
  explicit Script(unsigned seed = 0) : random(seed) {}

  struct Plan final : DevicePlan {
    Plan(Script &script, std::string name) : script(script), name(std::move(name)) {}

    bool load() override {
      if (!loaded && script.isAtSafePoint() && script.unloadable.contains(name))
        fail("the driver has refused it");
      return loaded = loaded || script.isAtSafePoint();
    }
    void releaseMemory(const LaunchView &) override {}
    std::optional<Dispatch> dispatch(LaunchView &view) override {
      if (name == protocol::genericName)
        return Dispatch();
      if (!loaded || (name == "coarse" && view.launch.config.gridDim.x % 2))
        return std::nullopt;
      return Dispatch{.kernels = {{{reinterpret_cast<CUfunction>(this)}}}, .kernelCount = 1};
    }
    int localBytes() const override { return 0; }

    Script &script;
    const std::string name;
    bool loaded = name == protocol::genericName;
  };

  struct Watch final : Stopwatch {
    explicit Watch(const Script &script) : script(script) {}

    void arm() override { due = UINT64_MAX; }
    void start(CUstream) override {}
    void stop(CUstream, bool) override { due = script.now + script.lag; }
    std::optional<double> read() const override {
      return script.now > due ? std::optional(time) : std::nullopt;
    }

    const Script &script;
    uint64_t due = UINT64_MAX;
    double time = 0;
  };

  struct ShadowCheck final : Check {
    explicit ShadowCheck(Script &script) : script(script) {}

    bool shadows() const override { return true; }
    HoneOutcome run(const Dispatch &dispatch, const HoneLaunch &) override {
      due = script.now + script.lag;
      differs = nameOf(dispatch) == script.wrong;
      ++script.checked[nameOf(dispatch)];
      return HoneOutcome::Launched;
    }
    Result result() override {
      if (script.now <= due)
        return Result::Pending;
      script.retired |= differs;
      return differs ? Result::Failed : Result::Passed;
    }

    Script &script;
    uint64_t due = UINT64_MAX;
    bool differs = false;
  };

  static std::string nameOf(const Dispatch &dispatch) {
    return dispatch.kernelCount ? reinterpret_cast<Plan *>(dispatch.kernels[0].function)->name
                                : protocol::genericName;
  }

  protocol::Wish wishFor(LaunchView &) override { return {}; }
  std::shared_ptr<CompileResult> compile(protocol::Round round, protocol::Assumptions,
                                         const LaunchView &) override {
    auto result = std::make_shared<CompileResult>();
    if (!compileFails)
      result->variant =
          round == protocol::Round::First ? variantOf(facts, rivals) : protocol::Variant{.forms = tuned};
    ++compiles;
    compiling.emplace(now + compileTime, result);
    return result;
  }

  std::optional<protocol::Variant> findVariant(const protocol::Facts &) override { return {}; }
  std::vector<protocol::Variant> recentVariants(VariantKind) override { return {}; }
  void noteUse(const protocol::Assumptions &) override {}
  void removeVariant(const protocol::Assumptions &) override {}
  std::optional<protocol::TunedForms> findTunedForms(const protocol::Assumptions &) override {
    return cachedTuned;
  }
  std::optional<protocol::Verdict> findVerdict(const protocol::Assumptions &) override { return verdict; }
  void store(protocol::Verdict stored) override { verdict = std::move(stored); }

  std::unique_ptr<DevicePlan> prepare(protocol::LaunchPlan plan) override {
    return std::make_unique<Plan>(*this,
                                  plan.kernels.empty() ? protocol::genericName : plan.kernels[0].entryName);
  }
  bool mayBeTimed() const override { return true; }
  std::unique_ptr<Check> prepareCheck(const protocol::Variant &, LaunchView &, bool) override {
    return std::make_unique<ShadowCheck>(*this);
  }
  bool canCheck() override { return true; }
  bool isRetired() const override { return retired; }
  bool await(const std::function<bool()> &isDone) override {
    now += holdsHost && !isDone() ? lag + 1 : 0;
    return isDone();
  }
  void noteChange() override {}

  const char *name() const override { return "scripted time"; }
  double resolution() const override { return resolvable; }
  std::unique_ptr<Stopwatch> makeStopwatch() const override { return std::make_unique<Watch>(*this); }

  bool isAtSafePoint() const { return safePointInterval && now % safePointInterval == 0; }

  /// Takes one launch through the variant's life as the runtime does, and returns what has run.
  std::string launch() {
    ++now;
    for (auto due = compiling.begin(); due != compiling.upper_bound(now); due = compiling.erase(due))
      due->second->done = true;
    int value = 1;
    void *arguments[] = {&value};
    const HoneLaunch made{this, arguments, {blocks, 256, 0, nullptr, nullptr, 0}, false};
    LaunchView view(MemoryMap({}), summary, made, {.isFirst = now == 1});
    if (life->state() == State::Counting && policy.paysForCompile(life->want(view), view))
      life->compile(view);
    states.insert(life->state());
    life->collect();
    states.insert(life->state());
    life->load();
    const Dispatch dispatch = life->serve(view).value_or(Dispatch());
    states.insert(life->state());

    if (dispatch.check)
      dispatch.check->run(dispatch, made);
    const std::string ran = dispatch.check ? protocol::genericName : nameOf(dispatch);
    measure(dispatch.watch, nameOf(dispatch));
    measure(dispatch.genericWatch, protocol::genericName);
    spent += times.at(ran) + (dispatch.check ? times.at(nameOf(dispatch)) : 0);
    return ran;
  }

  void measure(Stopwatch *stopwatch, const std::string &name) {
    if (auto *watch = static_cast<Watch *>(stopwatch)) {
      watch->time = 1e4 * times.at(name) * blocks * std::exp(noise * std::normal_distribution()(random));
      watch->stop(nullptr, true);
      ++timed;
    }
  }

  Counts launch(unsigned count) {
    Counts ran;
    while (count--)
      ++ran[launch()];
    return ran;
  }

  /// The program's next run, which finds the variant in the cache.
  void restart() {
    now += lag + 1;
    life->settle();
    life->save();
    checked.clear();
    life.emplace(backend, facts);
    protocol::Variant variant = variantOf(facts, rivals);
    variant.expectedLaunches = expectedLaunches;
    life->adopt(std::move(variant));
    timed = compiles = 0;
  }

  // The script.
  std::vector<protocol::Form> rivals = {formOf("branch", {"branch"})};
  std::vector<protocol::Form> tuned = {formOf("unrolled", {"unrolled"}), formOf("coarse", {"coarse"})};
  std::map<std::string, double> times = {
      {"generic", 12}, {"plain", 10}, {"branch", 11}, {"unrolled", 8}, {"coarse", 6}};
  /// The standard deviation of a time's logarithm.
  double noise = 0;
  /// How far the host runs ahead of the device.
  uint64_t lag = 0;
  /// Whether a wait lets the device catch up.
  bool holdsHost = false;
  uint64_t compileTime = 10;
  /// 0 for a program that never waits for the device.
  uint64_t safePointInterval = 1;
  bool compileFails = false;
  /// The form that gives other results.
  std::string wrong;
  double resolvable = 0.5;
  std::set<std::string> unloadable;
  unsigned blocks = 4;
  uint64_t expectedLaunches = 0;
  std::mt19937 random;

  // What has happened.
  uint64_t now = 0;
  unsigned compiles = 0, timed = 0;
  Counts checked;
  /// The time of all that has run, on copies too.
  double spent = 0;
  bool retired = false;
  std::set<State> states;
  std::multimap<uint64_t, std::shared_ptr<CompileResult>> compiling;
  std::optional<protocol::TunedForms> cachedTuned;
  std::optional<protocol::Verdict> verdict;

  Policy policy{.rationsTrials = false};
  /// Hot after 64 launches.
  const protocol::KernelSummary summary{
      .name = "kernel", .parameterSizes = {4}, .slots = {{.wantsValue = true}}, .work = 1 << 14};
  const Backend backend{policy, "kernel", *this, *this, *this, *this};
  std::optional<VariantLife> life{std::in_place, backend, facts};
};

TEST(VariantLife, GoesThroughItsStatesAndEndsWithTheFastestForm) {
  Script script;
  script.safePointInterval = 7;
  EXPECT_EQ(script.launch(10), (Counts{{"generic", 10}}));
  script.launch(200);
  EXPECT_EQ(script.states,
            (std::set{State::Compiling, State::Loading, State::Serving, State::Gathering, State::Timing}));
  EXPECT_EQ(script.launch(100), (Counts{{"coarse", 100}}));
  EXPECT_EQ(script.compiles, 2U);
}

TEST(VariantLife, IsRetiredForGoodIfItCannotBeCompiledOrLoaded) {
  for (const bool compiles : {false, true}) {
    Script script;
    script.compileFails = !compiles;
    script.unloadable = {"plain"};
    EXPECT_EQ(script.launch(1000), (Counts{{"generic", 1000}}));
    EXPECT_EQ(script.life->state(), State::Retired);
    EXPECT_EQ(script.compiles, 1U);
  }
}

TEST(VariantLife, AFormThatCannotBeLoadedLeavesTheContestToTheOthers) {
  Script script;
  script.unloadable = {"coarse"};
  script.launch(200);
  EXPECT_EQ(script.launch(), "unrolled");
}

TEST(VariantLife, WaitsForASafePointHoweverLong) {
  Script script;
  script.safePointInterval = 0;
  EXPECT_EQ(script.launch(5000), (Counts{{"generic", 5000}}));
  script.safePointInterval = 1;
  EXPECT_EQ(script.launch(2).at("plain"), 1U);
}

TEST(VariantLife, ABusyDeviceDelaysTheVerdictButGetsNoMoreTrials) {
  Script idle, busy;
  busy.lag = 500;
  idle.launch(200);
  // The checks, and each round, take as long as the device is behind, in a first contest and in one with the
  // tuned forms.
  const Counts ran = busy.launch((2 * Ranking::maxRounds + 3) * (busy.lag + 10));
  busy.launch(busy.lag);
  EXPECT_EQ(busy.launch(), "coarse");
  EXPECT_LE(busy.timed, idle.timed);
  EXPECT_LE(ran.at("branch"), 2 * Ranking::maxRounds);
}

TEST(VariantLife, ALaunchThatTheWinnerCannotServeGetsTheNextBest) {
  Script script;
  script.launch(200);
  script.blocks = 5;
  EXPECT_EQ(script.launch(), "plain");
}

TEST(VariantLife, TheNextRunStartsWithTheWinner) {
  Script script;
  script.launch(200);
  script.cachedTuned = {.forms = script.tuned};
  script.restart();
  EXPECT_EQ(script.launch(1000), (Counts{{"coarse", 1000}}));
  EXPECT_EQ(script.timed + script.compiles, 0U);
}

TEST(VariantLife, EachFormIsCheckedOnceAndServesNoLaunchBeforeThatHasEnded) {
  Script script;
  script.lag = 20;
  std::map<std::string, uint64_t> checkedAt;
  while (script.now < 1000) {
    const std::string ran = script.launch();
    for (const auto &[name, count] : script.checked)
      checkedAt.try_emplace(name, script.now);
    EXPECT_TRUE(ran == "generic" || script.now > checkedAt.at(ran) + script.lag);
  }
  EXPECT_EQ(script.checked, (Counts{{"plain", 1}, {"branch", 1}, {"unrolled", 1}, {"coarse", 1}}));
  script.cachedTuned = {.forms = script.tuned};
  script.restart();
  script.launch(100);
  EXPECT_TRUE(script.checked.empty());
}

TEST(VariantLife, AWrongFormNeverMakesTheProgramsLaunch) {
  for (const char *wrong : {"plain", "branch", "coarse"}) {
    Script script;
    script.wrong = wrong;
    script.lag = 5;
    EXPECT_FALSE(script.launch(500).contains(wrong));
    EXPECT_EQ(script.launch(100), (Counts{{"generic", 100}}));
  }
}

TEST(VariantLife, AGainBelowTheClocksResolutionDecidesNothing) {
  Script script;
  script.resolvable = 4e4 * script.blocks;
  script.launch(300);
  EXPECT_EQ(script.launch(), "plain");
}

TEST(VariantLife, ShortRunsShareAContestAndEachSpendsLittleOnIt) {
  Script script;
  script.policy.rationsTrials = true;
  script.cachedTuned = {.forms = script.tuned};
  Counts ran;
  for (int run = 0; run < 20; ++run) {
    script.restart();
    ran = script.launch(64);
    double time = 0;
    for (const auto &[name, launches] : ran)
      time += script.times.at(name) * launches;
    EXPECT_LE(time, 64 * script.times.at("plain") * 1.1);
  }
  EXPECT_EQ(ran, (Counts{{"coarse", 64}}));
}

TEST(VariantLife, AClearLeadInTheCheckSparesABusyDeviceTheDuel) {
  Script script;
  script.policy.rationsTrials = script.holdsHost = true;
  script.lag = 20;
  script.expectedLaunches = 40;
  script.cachedTuned = {.forms = script.tuned};
  script.times["generic"] = 13;
  script.restart();
  EXPECT_EQ(script.launch(40), (Counts{{"generic", 1}, {"plain", 39}}));
  EXPECT_FALSE(script.states.contains(State::Timing));
}

/// A program with one launch, whose first run has wished for all forms.
struct SingleLaunches : testing::Test {
  SingleLaunches() {
    script.policy.rationsTrials = true;
    script.expectedLaunches = 1;
    script.cachedTuned = {.forms = script.tuned};
  }
  std::string run() {
    script.restart();
    return script.launch();
  }

  Script script;
};

TEST_F(SingleLaunches, PayForEachCheckBeforeTheNextAndStillReachTheWinner) {
  constexpr double firstCheck = 12;
  script.times["generic"] = 11;
  std::string ran;
  for (int runs = 1; runs <= 300; ++runs) {
    ran = run();
    ASSERT_LE(script.spent, 11 * runs * 1.03 + firstCheck) << runs;
  }
  EXPECT_EQ(ran, "coarse");
}

TEST_F(SingleLaunches, NeedNoDuelAfterAClearLeadInTheCheck) {
  script.times["generic"] = 15;
  EXPECT_EQ(run(), "generic");
  for (int runs = 0; runs < 5; ++runs)
    EXPECT_EQ(run(), "plain");
}

TEST_F(SingleLaunches, SoonDropAVariantThatLoses) {
  script.times["generic"] = 5;
  for (size_t runs = 0; runs <= 2 * Ranking::maxRounds; ++runs)
    run();
  for (int runs = 0; runs < 10; ++runs)
    EXPECT_EQ(run(), "generic");
}

TEST(VariantLife, NoiseSeldomHidesAClearWinner) {
  unsigned right = 0;
  for (unsigned seed = 0; seed < 100; ++seed) {
    Script script(seed);
    script.noise = 0.1;
    script.launch(200);
    right += script.launch() == "coarse";
  }
  EXPECT_GE(right, 95U);
}

TEST(VariantLife, OnRandomTracesFewLaunchesAreTrialsAndTheWinnerIsNearTheBest) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    SCOPED_TRACE(seed);
    Script script(seed);
    const auto upTo = [&](unsigned most) { return std::uniform_int_distribution(1U, most)(script.random); };
    script.lag = upTo(100);
    script.compileTime = upTo(300);
    script.safePointInterval = upTo(100);
    script.noise = 0.01;
    double best = INFINITY;
    for (auto &[name, time] : script.times)
      best = std::min(best, time = 10 + upTo(20));

    constexpr unsigned launches = 5000;
    script.launch(launches);
    EXPECT_LE(script.timed, launches / 100);
    EXPECT_EQ(script.compiles, 2U);
    ASSERT_TRUE(script.verdict);
    const double won = script.times.at(script.verdict->results.front().recipe);
    EXPECT_LE(won, 1.1 * best);
    EXPECT_LE(won, script.times.at("generic"));
  }
}

} // namespace
} // namespace hone::runtime
