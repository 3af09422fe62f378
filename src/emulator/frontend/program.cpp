#include "emulator/frontend/program.h"

#include "emulator/instructions/device_runtime_calls.h"
#include "emulator/instructions/system_calls.h"
#include "support/arithmetic.h"
#include "support/error.h"

#include <cstring>

namespace hone::emulator {
namespace {

using ptx::Linkage;
using ptx::Space;

Linkage linkageOf(const Symbol &symbol) {
  return symbol.variable ? symbol.variable->linkage : symbol.function->linkage;
}

} // namespace

Program::Program(std::vector<std::string> texts, DeviceMemory &memory, const Program *managedFrom)
    : memory_(memory) {
  if (std::ranges::any_of(texts, needsDeviceRuntime))
    texts.push_back(deviceRuntimeLibrary());
  texts.emplace_back(systemCallLibrary());
  modules_.reserve(texts.size());
  for (std::string &text : texts)
    collectSymbols(modules_.emplace_back(ptx::parseModule(std::move(text))));
  placeVariables(managedFrom);
  for (const auto &symbol : symbols_)
    if (!symbol->storage.empty() && !(managedFrom && symbol->variable->managed))
      initialize(*symbol);
}

Program::~Program() {
  for (const Allocation &allocation : allocations_)
    memory_.release(allocation.start);
}

void Program::define(const Symbol &symbol, std::string_view name, Linkage linkage) {
  Symbol *&entry =
      (linkage == Linkage::Visible || linkage == Linkage::Weak ? external_ : internal_[symbol.module])[name];
  if (!entry)
    entry = symbols_.emplace_back(std::make_unique<Symbol>(symbol)).get();
  else if (linkageOf(*entry) == Linkage::Weak && linkage == Linkage::Visible)
    *entry = symbol;
}

void Program::collectSymbols(const ptx::Module &module) {
  SymbolTable &internal = internal_[&module];
  for (const ptx::Variable &variable : module.variables) {
    const bool isDynamicShared = variable.space == Space::Shared && variable.size == 0;
    if (variable.linkage != Linkage::Extern || isDynamicShared)
      define({.module = &module, .variable = &variable}, variable.name, variable.linkage);
  }
  for (const ptx::Function &function : module.functions)
    if (!function.bodyText.empty())
      define({.module = &module, .function = &function, .address = reinterpret_cast<uint64_t>(&function)},
             function.name, function.linkage);
  for (const auto &[alias, name] : module.aliases)
    for (SymbolTable *table : {&internal, &external_})
      if (const auto found = table->find(name); found != table->end())
        table->emplace(alias, found->second);
}

std::span<std::byte> Program::allocate(uint64_t size, uint64_t alignment, Allocation::Kind kind) {
  constexpr uint64_t givenAlignment = 256;
  const uint64_t padding = alignment > givenAlignment ? alignment : 0;
  const Allocation &allocation = allocations_.emplace_back(memory_.allocate(size + padding, kind));
  return allocation.bytes().subspan(roundUp(allocation.address(), alignment) - allocation.address(), size);
}

void Program::placeVariables(const Program *managedFrom) {
  std::vector<Symbol *> constants;
  uint64_t constantBytes = 0;
  for (const auto &symbol : symbols_) {
    const ptx::Variable *variable = symbol->variable;
    if (variable && variable->space == Space::Global) {
      symbol->storage =
          managedFrom && variable->managed
              ? managedFrom->symbols_[&symbol - symbols_.data()]->storage
              : allocate(variable->size, variable->alignment,
                         variable->managed ? Allocation::Kind::Managed : Allocation::Kind::Variable);
      symbol->address = reinterpret_cast<uint64_t>(symbol->storage.data());
    } else if (variable && variable->space == Space::Const) {
      symbol->address = roundUp(constantBytes, variable->alignment);
      constantBytes = symbol->address + variable->size;
      constants.push_back(symbol.get());
    }
  }
  constantBank_ = allocate(constantBytes, 1, Allocation::Kind::Variable);
  for (Symbol *symbol : constants)
    symbol->storage = constantBank_.subspan(symbol->address, symbol->variable->size);
}

void Program::initialize(const Symbol &symbol) const {
  const ptx::Variable &variable = *symbol.variable;
  std::memcpy(symbol.storage.data(), variable.initialBytes.data(), variable.initialBytes.size());
  for (const ptx::Relocation &relocation : variable.relocations) {
    // An undefined function, such as __cxa_pure_virtual, is an error only if it is called.
    const Symbol *target = resolve(*symbol.module, relocation.symbol);
    if (!target)
      continue;
    const uint64_t address = relocation.generic && target->variable
                                 ? reinterpret_cast<uint64_t>(target->storage.data())
                                 : target->address;
    const uint64_t bits = (address + relocation.addend) >> relocation.shift;
    std::memcpy(&symbol.storage[relocation.offset], &bits, relocation.size);
  }
}

const Symbol *Program::resolve(const ptx::Module &from, std::string_view name) const {
  for (const SymbolTable *table : {&internal_.at(&from), &external_})
    if (const auto found = table->find(name); found != table->end())
      return found->second;
  return nullptr;
}

const Symbol *Program::find(std::string_view name) const {
  for (const ptx::Module &module : modules_)
    if (const Symbol *symbol = resolve(module, name))
      return symbol;
  return nullptr;
}

const Symbol *Program::kernelAt(uint64_t address) const {
  for (const auto &symbol : symbols_)
    if (symbol->function && symbol->function->isKernel && symbol->address == address)
      return symbol.get();
  return nullptr;
}

std::vector<std::span<std::byte>> Program::managedVariables() const {
  std::vector<std::span<std::byte>> variables;
  for (const auto &symbol : symbols_)
    if (symbol->variable && symbol->variable->managed)
      variables.push_back(symbol->storage);
  return variables;
}

std::vector<std::string_view> Program::kernelNames() const {
  std::vector<std::string_view> names;
  for (const auto &symbol : symbols_)
    if (symbol->function && symbol->function->isKernel)
      names.push_back(symbol->function->name);
  return names;
}

const std::set<const Symbol *> &Program::addressTakenFunctions() {
  if (addressTaken_)
    return *addressTaken_;
  std::set<const Symbol *> taken;
  for (const auto &symbol : symbols_) {
    const auto note = [&](std::string_view name) {
      if (const Symbol *target = resolve(*symbol->module, name);
          target && target->function && !target->function->isKernel)
        taken.insert(target);
    };
    if (symbol->variable) {
      for (const ptx::Relocation &relocation : symbol->variable->relocations)
        note(relocation.symbol);
      continue;
    }
    for (const ptx::Instruction &instruction : ptx::parseBody(*symbol->function).instructions)
      for (const ptx::Operand &operand : instruction.operands)
        if (operand.kind == ptx::Operand::Kind::Symbol && instruction.opcode != Opcode::Call)
          note(operand.name);
  }
  return addressTaken_.emplace(std::move(taken));
}

} // namespace hone::emulator
