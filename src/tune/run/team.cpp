#include "tune/run/team.h"

#include "support/environment.h"
#include "tune/run/worker.h"

#include <fmt/chrono.h>

#include <poll.h>
#include <sched.h>
#include <thread>

namespace hone::tune {
namespace {

constexpr std::chrono::seconds silenceLimit{10};
constexpr int pollMilliseconds = 100;

unsigned numberIn(const char *variable, unsigned otherwise) {
  const auto text = environmentValue(variable);
  return text ? std::strtoul(text->c_str(), nullptr, 10) : otherwise;
}

Outcome outcomeOf(Worker &worker) {
  Outcome outcome;
  try {
    outcome = decodeOutcome(worker.answer()).value();
  } catch (const Rejection &rejection) {
    outcome = {.validity = rejection.validity, .message = rejection.what()};
  }
  outcome.timestamp = fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)));
  return outcome;
}

} // namespace

Rank Rank::fromEnvironment() {
  // Open MPI, MPICH and Slurm. A batch script has SLURM_NTASKS too, but is a single process.
  static constexpr const char *launchers[][4] = {
      {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK",
       "OMPI_COMM_WORLD_LOCAL_SIZE"},
      {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
      {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID", "SLURM_STEP_TASKS_PER_NODE"}};
  for (const auto &[index, count, localIndex, localCount] : launchers)
    if (numberIn(index, UINT_MAX) < numberIn(count, 0))
      return {numberIn(index, 0), numberIn(count, 1), numberIn(localIndex, numberIn("SLURM_LOCALID", 0)),
              std::max(numberIn(localCount, 1), 1U)};
  return {};
}

unsigned Rank::cores() const {
  cpu_set_t allowed;
  const unsigned usable = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  return std::clamp(std::thread::hardware_concurrency() / localCount, 1U, usable);
}

std::vector<Outcome> Team::perform(std::span<const Task> tasks, const std::function<void(size_t)> &progress,
                                   const std::function<void()> &prepare) {
  std::set<size_t> open;
  for (size_t i = 0; i < tasks.size(); ++i)
    open.insert(i);
  std::map<size_t, Worker> running;
  for (;;) {
    if (rank_.count > 1)
      journal_.refresh();
    const auto isDone = [&](size_t i) { return journal_.find(tasks[i].key) != nullptr; };
    std::erase_if(open, isDone);
    std::erase_if(running, [&](const auto &entry) { return isDone(entry.first); });
    progress(tasks.size() - open.size());
    if (open.empty())
      break;

    std::vector<bool> isMine(rank_.count);
    for (unsigned rank = 0; rank < rank_.count; ++rank)
      isMine[rank] = rank == rank_.index || isSilent(rank);
    for (auto i = open.begin(); i != open.end() && running.size() < jobs_; ++i)
      if (isMine[*i % rank_.count] && !running.contains(*i)) {
        prepare();
        running.try_emplace(*i, [&] { return encode(tasks[*i].run()); });
      }

    // A rank that only waits must look silent, or two that wait for each other would never go on.
    if (!running.empty())
      journal_.showLife();
    std::vector<pollfd> ends;
    ends.reserve(running.size());
    for (const auto &[i, worker] : running)
      ends.push_back({.fd = worker.descriptor()});
    poll(ends.data(), ends.size(), pollMilliseconds);
    for (auto end = ends.begin(); auto &[i, worker] : running)
      if (end++->revents)
        journal_.add(tasks[i].key, outcomeOf(worker));
  }
  std::vector<Outcome> outcomes;
  for (const Task &task : tasks)
    outcomes.push_back(*journal_.find(task.key));
  return outcomes;
}

bool Team::isSilent(unsigned rank) {
  const auto sign = journal_.lastSignOfLife(rank);
  auto &[last, seen] = signs_.try_emplace(rank, sign, Clock::now()).first->second;
  if (sign != last)
    last = sign, seen = Clock::now();
  return Clock::now() - seen > silenceLimit;
}

} // namespace hone::tune
