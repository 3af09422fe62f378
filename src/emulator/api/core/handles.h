#pragma once

// The program knows objects by their address. Here a stale or wild handle becomes an error, and no crash.

#include "emulator/api/core/api_error.h"

#include <memory>
#include <unordered_map>
#include <unordered_set>

namespace hone::emulator {

/// The objects of one type that the program holds.
template <class T, cudaError_t IfUnknown = cudaErrorInvalidResourceHandle> class Handles {
public:
  template <class Handle = T *> Handle add(std::shared_ptr<T> object) {
    T *address = object.get();
    objects_[address] = std::move(object);
    return reinterpret_cast<Handle>(address);
  }

  T *find(const void *handle) const {
    const auto found = objects_.find(handle);
    return found == objects_.end() ? nullptr : found->second.get();
  }

  const std::shared_ptr<T> &share(const void *handle) const {
    const auto found = objects_.find(handle);
    require(found != objects_.end(), IfUnknown);
    return found->second;
  }

  T &at(const void *handle) const { return *share(handle); }

  void remove(const void *handle) { require(!objects_.extract(handle).empty(), IfUnknown); }

  void removeIf(const auto &condition) {
    std::erase_if(objects_, [&](const auto &entry) { return condition(*entry.second); });
  }

private:
  std::unordered_map<const void *, std::shared_ptr<T>> objects_;
};

/// The base of objects that others own, and whose handles are valid for as long as they exist.
template <class T> class Known {
public:
  Known &operator=(const Known &) = delete;
  ~Known() { all().erase(this); }

  static T *find(const void *handle) {
    const auto found = all().find(static_cast<Known *>(const_cast<void *>(handle)));
    return found == all().end() ? nullptr : static_cast<T *>(*found);
  }

  static T &at(const void *handle) { return output(find(handle)); }

  template <class Handle> Handle as() const { return reinterpret_cast<Handle>(const_cast<Known *>(this)); }

private:
  friend T;
  Known() { all().insert(this); }
  Known(const Known &) = delete;

  static std::unordered_set<Known *> &all() {
    static auto &known = *new std::unordered_set<Known *>;
    return known;
  }
};

} // namespace hone::emulator
