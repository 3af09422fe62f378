#pragma once

#include <llvm/ADT/DenseSet.h>

#include <string>
#include <vector>

namespace clang {
class DiagnosticsEngine;
} // namespace clang

namespace hone::dialect {

/// The options of one command that bear on warnings. Others among them are ignored.
struct WarningOptions {
  /// nvcc's own options, in Clang's spelling.
  std::vector<std::string> nvcc;
  /// The host compiler's options, in g++'s spelling.
  std::vector<std::string> host;
};

/// Which warnings the options make errors of.
struct Promotions {
  bool all = false;
  /// The warnings for which the opposite of `all` holds, by Clang's id.
  llvm::DenseSet<unsigned> exceptions;
  /// The warnings that nvcc leaves to g++, which sees only the templates that the host instantiates.
  llvm::DenseSet<unsigned> onlyFromGcc;

  bool isError(unsigned id) const { return all != exceptions.contains(id); }
};

/// Turns off all of Clang's warnings but those that nvcc, or g++ behind it, would give with these options.
/// The engine makes errors only of those that nvcc's options name; the rest is left to the caller.
Promotions chooseWarnings(clang::DiagnosticsEngine &engine, const WarningOptions &options, bool isDeviceSide);

} // namespace hone::dialect
