#pragma once

struct Program {
  const char *name;
  void (*run)(const char *name);
};

/// The programs of the generated file. The last has no name.
extern const Program programs[];
