// Where C++ leaves host code's result open, it is the one that g++ gives.
// RUN: g++ -w -std=c++17 -x c++ %s -o %t.gcc && %t.gcc > %t.expected
// RUN: honecc -w %s -o %t && %t | diff %t.expected -
// RUN: honecc -w -O2 -g %s -o %t && %t | diff %t.expected -
#include <cstdio>
#include <memory>
#include <string>
#include <vector>

int state;
int draw() { return ++state; }
void show(int a, int b, int c = 0) { std::printf("%d %d %d\n", a, b, c); }
void defaults(int a = draw(), int b = draw()) { show(a, b); }
constexpr int pack(int a, int b) { return 100 * a + b; }
void omitted(int packed = pack(draw(), draw())) { show(packed, 0); }

struct Pair {
  int x, y;
  Pair(int x, int y) : x(x), y(y) {}
  virtual void print(int a, int b) const { show(x, a, b); }
  void operator()(int a, int b) const { show(x, a, b); }
  Pair operator-(const Pair &other) const { return {x, other.x}; }
  const Pair &operator<<(int a) const { return show(x, a), *this; }
};
Pair drawPair() { return Pair(draw(), draw()); }

struct Derived : Pair {
  int direct, member = pack(draw(), draw());
  Derived() : Pair(draw(), draw()), direct(pack(draw(), draw())) {}
  void print(int, int) const override { Pair::print(draw(), draw()); }
};
struct Implicit {
  int member = pack(draw(), draw());
};

/// Knows if its bytes have been moved.
struct Noisy {
  int id = draw();
  const Noisy *self = this;
  Noisy() { show(id, 0); }
  Noisy(const Noisy &) : Noisy() {}
  ~Noisy() { show(-id, self == this); }
};
void take(Noisy a, int b, const Noisy &c, Noisy d) { show(a.id * (a.self == &a), b, c.id + 1000 * d.id); }
int fail() { throw 0; }

std::string word() { return std::to_string(draw()); }
void join(std::string a, std::string b) { std::puts((a + " " + b).c_str()); }
void own(std::unique_ptr<int> owner, int value) { show(*owner, value); }

struct Plain {
  int value;
};
void plain(int a, Plain b, Plain c) { show(a, b.value, c.value); }

template <class T> void instance() { show(T(draw()), pack(draw(), draw())); }
constexpr int next(int &n) { return ++n; }
constexpr int counted(int n) { return pack(next(n), next(n)); }
const int global = pack(draw(), draw());

template <class T> struct Registry {
  static int id;
};
template <class T> int Registry<T>::id = draw();
template <class T> int idOf() { return Registry<T>::id; }
const int first = draw() + 100 * idOf<char>(), second = Registry<short>::id;
inline int third = draw();
struct Holder {
  static inline int fourth = draw();
};
const int fifth = draw();

void orderOfInitializers() {
  show(first, second, third);
  show(Holder::fourth, fifth, idOf<char>());
}

int ignore(int, ...) { return 0; }

void orderOfArguments() {
  show(draw(), draw(), global);
  std::printf("%d %d\n", draw(), state);
  defaults();
  omitted();
  void (*const table[])(int, int, int) = {show, show};
  table[draw() % 2](draw(), draw(), draw());

  drawPair().print(draw(), draw());
  drawPair()(draw(), draw());
  drawPair() << draw() << draw();
  const Pair difference = drawPair() - drawPair(), braced{draw(), draw()}, *made = new Pair(draw(), draw());
  show(difference.x - difference.y, braced.x - braced.y, made->x - made->y);
  const Derived derived;
  show(derived.y, derived.direct, derived.member);
  derived.print(0, 0);
  show(Implicit().member, 0);

  const Noisy original;
  state % 2 ? take(Noisy(), draw(), Noisy(), original) : take(original, draw(), Noisy(), Noisy());
  try {
    take(Noisy(), fail(), Noisy(), original);
  } catch (int) {
  }
  join(word(), word());
  auto owner = std::make_unique<int>(4);
  own(std::move(owner), *owner);
  Plain changed{1};
  plain(++changed.value, changed, Plain{draw()});

  ignore(0, original);
  show(state + draw(), 0);
  show(state - draw(), 0);

  int i = 0;
  show(i++, i);
  show(++i, ++i, i++);
  instance<int>();
  instance<long>();
  [] { show(draw(), draw()); }();
  [](auto) { show(draw(), draw()); }(0);
  constexpr int folded = counted(1);
  show(folded, counted(draw()));
}

int hash(int x) { return x * 65599 + 7 < 0; }

void arithmetic() {
  volatile float negative = -3.5f, loud = 200.f, turn = 5e9f;
  std::printf("%u %d %u %lu %d\n", unsigned(negative), char(loud), unsigned(turn), size_t(negative),
              int(turn));
  volatile int width = 33, large = 40000;
  show(1 << width, hash(large & 0xffff));
  // Clang would fold these to one rounding.
  const double third = 1.0 / 3;
  double three = 3;
  std::printf("%a\n", third * three - 1);
}

int main() {
  orderOfInitializers();
  orderOfArguments();
  arithmetic();
}
