#pragma once

#include <memory>

namespace clang {
class ASTConsumer;
class CodeGenerator;
class CompilerInstance;
} // namespace clang

namespace hone::driver {

/// Compares the kernels and variables that the host side of a source registers with those of each device
/// side, which come first. A difference that would run the wrong code or hand over the wrong bytes is an
/// error. One that makes a CUDA call fail, if it is ever reached, is a warning: such a program may work, as
/// with nvcc.
class SideComparison {
public:
  SideComparison();
  ~SideComparison();

  /// Puts the comparison behind `consumer`, which feeds `generator`.
  std::unique_ptr<clang::ASTConsumer> watch(clang::CompilerInstance &compiler,
                                            clang::CodeGenerator &generator,
                                            std::unique_ptr<clang::ASTConsumer> consumer);

  /// Whether the host uses a variable that a device side dropped or hid, as it did not see that use. It will
  /// keep the variable the next time.
  bool takeRequestToRepeat();

private:
  struct Findings;
  class DeviceWatcher;
  class HostWatcher;
  std::unique_ptr<Findings> findings_;
};

} // namespace hone::driver
