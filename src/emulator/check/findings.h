#pragma once

#include <string>

namespace hone::emulator {

/// Whether HONE_CHECK is set. It names the file through which `hone run --check` learns of findings.
bool checksAreWanted();

/// Prints `text`, unless a finding with the same `key` came before.
void reportFinding(const std::string &key, const std::string &text);

/// A fault prints itself, but counts as a finding.
void countFault();

} // namespace hone::emulator
