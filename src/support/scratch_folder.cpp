#include "support/scratch_folder.h"

#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utility>

namespace hone {
namespace {

std::atomic<const char *> liveFolder;
/// The file that lists our children, if they are to be ended.
std::array<char, 64> childList;

void signalChildren(int number) {
  const int list = open(childList.data(), O_RDONLY | O_CLOEXEC);
  pid_t child = 0;
  for (char letter = 0; read(list, &letter, 1) == 1;)
    if (letter != ' ')
      child = child * 10 + (letter - '0');
    else if (child > 0)
      kill(std::exchange(child, 0), number);
  close(list);
}

/// Each round ends one generation, whose orphans become our children. They get two seconds to clean up.
void endDescendants() {
  constexpr int milliseconds = 50, politeRounds = 40, allRounds = 60;
  for (int round = 0; round < allRounds; ++round) {
    signalChildren(round < politeRounds ? SIGTERM : SIGKILL);
    poll(nullptr, 0, milliseconds);
    pid_t ended = 0;
    while ((ended = waitpid(-1, nullptr, WNOHANG)) > 0)
      ;
    if (ended < 0)
      return;
  }
}

/// Without readdir, which may allocate as a signal handler must not.
void removeFolder(int parent, const char *name) {
  const int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (folder < 0)
    return;
  fchmod(folder, S_IRWXU); // A build may have made it read-only.
  alignas(dirent64) std::array<char, 4096> entries;
  for (ssize_t size = 0; (size = getdents64(folder, entries.data(), entries.size())) > 0;)
    for (ssize_t at = 0; at < size;) {
      const auto *entry = reinterpret_cast<const dirent64 *>(&entries[at]);
      const std::string_view child = entry->d_name;
      if (child != "." && child != ".." && unlinkat(folder, entry->d_name, 0) != 0)
        removeFolder(folder, entry->d_name);
      at += entry->d_reclen;
    }
  close(folder);
  unlinkat(parent, name, AT_REMOVEDIR);
}

void removeAndDie(int number) {
  if (childList[0])
    endDescendants();
  ScratchFolder::removeNow();
  std::signal(number, SIG_DFL);
  std::raise(number);
}

} // namespace

ScratchFolder::ScratchFolder() {
  liveFolder = path().c_str();
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE}) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    if (action.sa_handler == SIG_IGN) // As under nohup.
      continue;
    action = {};
    action.sa_handler = removeAndDie;
    sigaction(number, &action, nullptr);
  }
}

ScratchFolder::~ScratchFolder() {
  removeNow();
  liveFolder = nullptr;
}

void ScratchFolder::endDescendantsFirst() {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  std::snprintf(childList.data(), childList.size(), "/proc/self/task/%d/children", getpid());
}

void ScratchFolder::removeNow() {
  if (const char *path = liveFolder)
    removeFolder(AT_FDCWD, path);
}

} // namespace hone
