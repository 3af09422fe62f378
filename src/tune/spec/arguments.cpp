#include "tune/spec/arguments.h"

#include "support/mapped_file.h"

#include <random>
#include <unistd.h>

namespace hone::tune {
namespace {

struct Type {
  Element element;
  size_t lanes = 1;
};

Type readType(const Field &argument) {
  static const std::map<std::string, Element> elements = {
      {"bool", Element::UInt8},    {"int8", Element::Int8},     {"uint8", Element::UInt8},
      {"int16", Element::Int16},   {"uint16", Element::UInt16}, {"int32", Element::Int32},
      {"uint32", Element::UInt32}, {"int64", Element::Int64},   {"uint64", Element::UInt64},
      {"half", Element::Half},     {"float", Element::Float},   {"double", Element::Double}};
  const std::string name = argument["Type"].text();
  if (name == "custom")
    return {Element::UInt8, static_cast<size_t>(argument["TypeSize"].whole(1))};
  for (const auto &[scalar, element] : elements)
    for (const size_t lanes : {1, 2, 3, 4, 8, 16})
      if (lanes == 1 ? name == scalar : element >= Element::Half && name == scalar + std::to_string(lanes))
        return {element, lanes};
  argument["Type"].refuse(
      fmt::format("is \"{}\", which is none of T1's, such as int32, float or float4", name));
}

/// As in Kernel Tuner, a parameter stands for the list of its values, unless it has only one.
int64_t readCount(const Field &size, const Field &kernel, const Space &space) {
  std::vector<std::string> names = space.names();
  std::vector<Value> values;
  for (const Parameter &parameter : space.parameters())
    values.push_back(parameter.values.size() == 1 ? parameter.values[0] : Value(parameter.values));
  if (const Field problemSize = kernel["ProblemSize"]) {
    names.emplace_back("ProblemSize");
    values.push_back(problemSize.value());
  }
  const int64_t count = size.expression(names).evaluateWhole(values);
  if (count < 1)
    size.refuse("must be at least 1");
  return count;
}

/// Some specs put a number in quotes.
Value numberIn(const Field &field) {
  return field.value().is_string() ? field.expression().evaluate() : field.number();
}

template <class T> T converted(const Value &value, const Field &source) {
  try {
    if constexpr (std::is_integral_v<T>) {
      const __int128 whole = value.is_number_unsigned() ? __int128{value.get<uint64_t>()}
                             : value.is_number_float()  ? toInteger(builtinNamed("int")({&value, 1}))
                                                        : toInteger(value);
      if (whole != static_cast<T>(whole))
        fail("{} does not fit the Type", value.dump());
      return static_cast<T>(whole);
    } else {
      return static_cast<T>(toReal(value));
    }
  } catch (const Error &error) {
    fail("{}: {}", source.name(), error.what());
  }
}

void copyFile(const Field &source, const std::filesystem::path &folder, std::span<std::byte> bytes) {
  try {
    const MappedFile file(folder / source.text());
    if (file.contents().size() != bytes.size())
      fail("{} has {} bytes, and the argument {}", source.text(), file.contents().size(), bytes.size());
    std::memcpy(bytes.data(), file.contents().data(), bytes.size());
  } catch (const Error &error) {
    fail("{}: {}", source.name(), error.what());
  }
}

/// From 0 up to FillValue, as in KTT.
template <class T> void fillAtRandom(const Field &field, uint64_t seed, std::span<T> numbers) {
  const Field limit = field["FillValue"];
  const double end = limit                   ? static_cast<double>(converted<T>(numberIn(limit), limit))
                     : std::is_integral_v<T> ? 100
                                             : 1;
  std::mt19937_64 random(field["RandomSeed"] ? field["RandomSeed"].whole(INT64_MIN) : seed);
  for (T &number : numbers)
    number = static_cast<T>(static_cast<double>(random() >> 11) * 0x1p-53 * end);
}

template <class T>
void fillNumbers(const Field &field, const std::filesystem::path &folder, uint64_t seed,
                 std::span<T> numbers) {
  enum { Constant, Random, Generator, BinaryRaw };
  const Field type = field["FillType"], value = field["FillValue"], source = field["DataSource"];
  switch (type ? type.oneOf({"Constant", "Random", "Generator", "BinaryRaw"}) : size_t{Constant}) {
  case Random:
    return fillAtRandom(field, seed, numbers);
  case Generator: {
    const Expression generator = source.expression(std::array<std::string, 1>{"i"});
    for (int64_t i = 0; T &number : numbers)
      number = converted<T>(generator.evaluate(std::array{Value(i++)}), source);
    return;
  }
  case BinaryRaw:
    return copyFile(source, folder, std::as_writable_bytes(numbers));
  default:
    if (!value && field["Size"])
      return;
    if (const T number = converted<T>(numberIn(value), value); number != 0)
      std::ranges::fill(numbers, number);
  }
}

Buffer filled(const Field &field, const std::filesystem::path &folder, uint64_t seed, Element element,
              size_t size) {
  Buffer buffer(size);
  const Buffer::View view = buffer.original();
  withTypeOf(element, [&]<class T>(T) {
    fillNumbers(field, folder, seed, std::span(reinterpret_cast<T *>(view.bytes.data()), size / sizeof(T)));
  });
  return buffer;
}

void addExpectation(const Field &field, const std::filesystem::path &folder, std::vector<Argument> &list) {
  const auto target = std::ranges::find(list, field["TargetName"].text(), &Argument::name);
  if (target == list.end() || target->passing == Argument::Passing::Value)
    field["TargetName"].refuse("is not the Name of a buffer among the Arguments");
  const Field method = field["ValidationMethod"], threshold = field["ValidationThreshold"];
  constexpr double usualThreshold = 1e-4;
  target->isOutput = true;
  target->expectation = {
      filled(field, folder, target - list.begin(), target->element, target->data.size()),
      method ? static_cast<Expectation::Method>(method.oneOf(
                   {"AbsoluteDifference", "SideBySideComparison", "SideBySideRelativeComparison"}))
             : Expectation::Method::Difference,
      threshold ? toReal(numberIn(threshold)) : usualThreshold};
}

} // namespace

bool Arguments::haveExpectations() const {
  return std::ranges::any_of(list, [](const Argument &argument) { return argument.expectation.has_value(); });
}

Arguments readArguments(const Field &kernel, const Space &space, const std::filesystem::path &folder) {
  enum { Scalar, Vector, Local, Symbol };
  Arguments arguments;
  // A run holds the data, the device's copy and the expected output.
  double room = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * getpagesize() / 3;
  for (const Field &field : kernel["Arguments"].items()) {
    const size_t memory = field["MemoryType"].oneOf({"Scalar", "Vector", "Local", "Symbol"});
    const Type type = readType(field);
    const bool isSingle = memory == Scalar || (memory == Symbol && !field["Size"]);
    const double bytes = static_cast<double>(isSingle ? 1 : readCount(field["Size"], kernel, space)) *
                         static_cast<double>(type.lanes) * static_cast<double>(sizeOf(type.element));
    room -= bytes;
    if (room < 0)
      field["Size"].refuse("takes the arguments past a third of this machine's memory");
    if (memory == Local) {
      arguments.sharedBytes += static_cast<uint64_t>(bytes);
      continue;
    }
    // Kernel Tuner both passes such a buffer and copies it to the variable.
    const bool isSymbol = memory == Symbol || (field["MemType"] && field["MemType"].text() == "Constant");
    const Field access = field["AccessType"];
    const bool isReadOnly = access ? access.oneOf({"ReadOnly", "WriteOnly", "ReadWrite"}) == 0 : isSymbol;
    arguments.list.push_back(
        {.field = field.name(),
         .name = field["Name"] || isSymbol ? field["Name"].text() : field.name(),
         .element = type.element,
         .data = filled(field, folder, arguments.list.size(), type.element, static_cast<size_t>(bytes)),
         .passing = memory == Scalar   ? Argument::Passing::Value
                    : memory == Vector ? Argument::Passing::Address
                                       : Argument::Passing::Nothing,
         .isSymbol = isSymbol,
         .isOutput = memory != Scalar && !isReadOnly});
  }
  for (const Field &field : kernel["ReferenceArguments"].items())
    addExpectation(field, folder, arguments.list);
  return arguments;
}

} // namespace hone::tune
