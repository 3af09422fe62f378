#pragma once

#include "driver/cuda_source.h"

namespace hone::driver {

/// The host compiler that -ccbin chooses, for C or C++.
std::string hostCompiler(const Options &options, Language language);

/// Whether -Xcompiler holds an option such as --version, which the host compiler answers without compiling.
/// Build systems find out in this way which host compiler nvcc uses.
bool isHostCompilerQuery(const Options &options);
void askHostCompiler(const Build &build);

/// Gives a C or C++ file to the host compiler.
void compileHostSource(const Build &build, const Compilation &compilation);

void linkProgram(Build &build, const Arguments &objects, const std::string &output);

/// Makes one object of many.
void linkPartly(Build &build, const Arguments &objects, const std::string &output);

void archive(Build &build, const Arguments &objects, const std::string &output);

} // namespace hone::driver
