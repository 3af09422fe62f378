#include "session.h"

#include "gpu/installed_devices.h"
#include "gpu/toolkit.h"
#include "summary.h"
#include "support/environment.h"
#include "support/error.h"

#include <atomic>
#include <future>
#include <sstream>

namespace hone::bench {
namespace fs = std::filesystem;
namespace {

constexpr int resultsFormat = 1;

std::string describeMachine(measure::Device device) {
  if (device == measure::Device::Emulator)
    return "the emulator";
  if (findOnPath("nvidia-smi")) {
    const measure::Outcome answer = measure::runTrial(
        {.arguments = {"nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"}},
        std::chrono::seconds(20));
    if (answer.status == 0 && !answer.output.empty())
      return measure::splitLines(answer.output).front();
  }
  return fmt::format("an sm_{} GPU", gpu::installedComputeCapabilities().front());
}

Json readJson(const fs::path &file) {
  Json json = Json::parse(readFile(file), nullptr, /*allow_exceptions=*/false);
  if (!json.is_object())
    fail("{} is damaged", file.string());
  return json;
}

} // namespace

Session::Session(measure::Device device, bool small, const fs::path &output)
    : device(device), size(small || device == measure::Device::Emulator ? "small" : "full"),
      bundle(installPrefix()), output(fs::absolute(output)) {
  if (!fs::exists(bundle / "manifest.json"))
    fail("this program runs from a bundle; make one with scripts/bundle");
  const Json run = {{"format", resultsFormat},
                    {"bundle", readJson(bundle / "manifest.json")},
                    {"device", device == measure::Device::Gpu ? report::gpuDevice : report::emulatorDevice},
                    {"machine", describeMachine(device)},
                    {"size", size}};
  const fs::path file = this->output / "results.json";
  results_ = fs::exists(file) ? readJson(file) : Json{{"run", run}, {"parts", Json::object()}};
  if (results_["run"] != run)
    fail("{} is from another bundle, device or size; name another folder with --output", file.string());
  fs::create_directories(this->output);
  // The programs look where Hone was when they were built.
  setenv("HONE_RUNTIME", (bundle / "lib/hone/libhone_runtime.so.1").c_str(), /*replace=*/1);
  examination_ =
      measure::runTrial({.arguments = {bundle / "bin/hone", "doctor",
                                       device == measure::Device::Gpu ? "--device=gpu" : "--device=emulator"},
                         .environment = {{"HONE_CACHE_DIR", scratch_.path()}}});
}

Programs Session::programsIn(const char *folder) const {
  Programs programs;
  std::error_code noFolder;
  for (const fs::directory_entry &file : fs::directory_iterator(bundle / folder, noFolder))
    for (const measure::Build build : measure::allBuilds)
      if (file.path().extension() ==
          (build < measure::Build::Generic ? "." + measure::keyOf(build) : ".hone"))
        programs[file.path().stem()][build] = file;
  return programs;
}

Words Session::wordsBeside(const fs::path &program, const char *extension) const {
  constexpr std::string_view placeholder = "{bundle}";
  const fs::path file = fs::path(program).replace_extension(extension);
  std::istringstream text(fs::exists(file) ? readTextFile(file) : "");
  Words words;
  for (std::string word; text >> word;)
    words.push_back(word.starts_with(placeholder) ? bundle.string() + word.substr(placeholder.size()) : word);
  return words;
}

std::optional<fs::path> Session::findGpuTool(const char *name) {
  fs::path tool = findOnPath(name).value_or(gpu::Toolkit::find().tool(name));
  if (device == measure::Device::Gpu && fs::exists(tool))
    return tool;
  recordNote(fmt::format("Skipped: it needs a GPU and {}.", name));
  return std::nullopt;
}

fs::path Session::newFolder() {
  const std::lock_guard lock(mutex_);
  const fs::path folder = scratch_.path() / std::to_string(++folders_);
  fs::create_directories(folder / "cache");
  std::error_code noAnswer;
  fs::copy(scratch_.path() / "records", folder / "cache/records", fs::copy_options::recursive, noAnswer);
  return folder;
}

measure::Outcome Session::runOn(measure::Device target, Words arguments, Environment environment) const {
  environment.merge(measure::environmentFor(target));
  return measure::runTrial(
      {.arguments = std::move(arguments), .environment = std::move(environment), .folder = scratch_.path()},
      std::chrono::seconds(device == measure::Device::Gpu ? 25 : 600));
}

void Session::beginPart(const std::string &name, Clock::time_point deadline) {
  part_ = name;
  deadline_ = deadline;
  results_["parts"][name] = {
      {"results", Json::object()}, {"failures", Json::array()}, {"notes", Json::array()}};
  save();
}

bool Session::hasTimeFor(Clock::duration duration) const {
  return device == measure::Device::Emulator || Clock::now() + duration < deadline_;
}

bool Session::forEach(size_t count, unsigned threads, const std::function<void(size_t)> &action) {
  std::atomic<size_t> next = 0;
  std::vector<std::future<void>> workers(std::min(threads, std::thread::hardware_concurrency()));
  for (std::future<void> &worker : workers)
    worker = std::async(std::launch::async, [&] {
      while (hasTimeFor()) {
        const size_t index = next++;
        if (index >= count)
          return;
        action(index);
      }
    });
  for (std::future<void> &worker : workers)
    worker.get();
  if (next < count)
    recordNote(fmt::format("Time ran out with {} of {} left; run this part alone.", count - next, count));
  return next >= count;
}

void Session::record(const std::string &name, Json result) {
  const std::lock_guard lock(mutex_);
  results_["parts"][part_]["results"][name] = std::move(result);
  save();
}

void Session::recordFailure(const std::string &name, const std::string &cause,
                            const measure::Outcome &outcome) {
  static constexpr size_t keptBytes = 8000;
  const auto tail = [](const std::string &text) {
    return text.substr(text.size() - std::min(text.size(), keptBytes));
  };
  const std::lock_guard lock(mutex_);
  fmt::print(stderr, "  FAILED {}: {}\n", name, cause);
  results_["parts"][part_]["failures"].push_back(
      {{"name", name}, {"cause", cause}, {"stdout", tail(outcome.output)}, {"stderr", tail(outcome.errors)}});
  save();
}

void Session::recordNote(const std::string &text) {
  const std::lock_guard lock(mutex_);
  results_["parts"][part_]["notes"].push_back(text);
  save();
}

void Session::save() const {
  writeFileAtomically(output / "results.json",
                      results_.dump(1, ' ', false, Json::error_handler_t::replace) + "\n");
  writeFileAtomically(output / "summary.md", summarize(results_));
  if (const std::string chart = drawChart(results_); !chart.empty())
    writeFileAtomically(output / "chart.svg", chart);
}

size_t variantsLoaded(const measure::Outcome &outcome) {
  return std::ranges::count_if(measure::splitLines(outcome.errors), [](const std::string &line) {
    return line.find(": loaded specialized-") != std::string::npos;
  });
}

std::map<std::string, long> compileTimes(const measure::Outcome &outcome) {
  constexpr std::string_view prefix = "hone: ", before = " in ";
  std::map<std::string, long> times;
  for (const std::string &line : measure::splitLines(outcome.errors)) {
    const size_t nameEnd = line.rfind(": compiled "), time = line.rfind(before);
    if (line.starts_with(prefix) && line.ends_with(" ms") && nameEnd < time && time != std::string::npos)
      times[line.substr(prefix.size(), nameEnd - prefix.size())] +=
          std::stol(line.substr(time + before.size()));
  }
  return times;
}

} // namespace hone::bench
