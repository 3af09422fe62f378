#include "support/scratch_folder.h"

#include <array>
#include <atomic>
#include <csignal>
#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

namespace hone {
namespace {

std::atomic<const char *> liveFolder;

/// Without readdir, which may allocate as a signal handler must not.
void removeFolder(int parent, const char *name) {
  const int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (folder < 0)
    return;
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

void ScratchFolder::removeNow() {
  if (const char *path = liveFolder)
    removeFolder(AT_FDCWD, path);
}

} // namespace hone
