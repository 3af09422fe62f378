#pragma once

#include "emulator/decode/linkage.h"
#include "emulator/machine/device_memory.h"

#include <optional>
#include <set>

namespace hone::emulator {

/// PTX modules linked to each other and to the system calls, with their variables in device memory.
class Program {
public:
  /// Throws if the PTX is malformed. `managedFrom` is the same code on another device, with which it then
  /// shares its managed variables.
  Program(std::vector<std::string> texts, DeviceMemory &memory, const Program *managedFrom = nullptr);
  Program(const Program &) = delete;
  Program &operator=(const Program &) = delete;
  ~Program();

  /// What a name means inside a module; null if nothing defines it.
  const Symbol *resolve(const ptx::Module &from, std::string_view name) const;
  /// Looks in every module, and at internal names too.
  const Symbol *find(std::string_view name) const;
  /// Null if device code knows no kernel under that address.
  const Symbol *kernelAt(uint64_t address) const;

  std::span<std::byte> constantBank() const { return constantBank_; }

  std::vector<std::span<std::byte>> managedVariables() const;
  /// In the order of their definition.
  std::vector<std::string_view> kernelNames() const;

  /// The functions that an indirect call could reach.
  const std::set<const Symbol *> &addressTakenFunctions();

private:
  using SymbolTable = std::unordered_map<std::string_view, Symbol *>;

  void define(const Symbol &symbol, std::string_view name, ptx::Linkage linkage);
  void collectSymbols(const ptx::Module &module);
  std::span<std::byte> allocate(uint64_t size, uint64_t alignment, Allocation::Kind kind);
  void placeVariables(const Program *managedFrom);
  void initialize(const Symbol &symbol) const;

  DeviceMemory &memory_;
  std::vector<ptx::Module> modules_;
  std::vector<std::unique_ptr<Symbol>> symbols_;
  std::unordered_map<const ptx::Module *, SymbolTable> internal_;
  SymbolTable external_;
  std::vector<Allocation> allocations_;
  std::span<std::byte> constantBank_;
  std::optional<std::set<const Symbol *>> addressTaken_;
};

} // namespace hone::emulator
