#include "emulator/instructions/device_printf.h"

#include "emulator/machine/addressing.h"
#include "support/arithmetic.h"

#include <cstdio>

namespace hone::emulator {
namespace {

class Printer {
public:
  Printer(Warp &warp, unsigned lane, uint64_t arguments) : warp_(warp), lane_(lane), next_(arguments) {}

  PrintedText print(std::string_view format) {
    for (size_t percent = 0; (percent = format.find('%')) != std::string_view::npos;) {
      const size_t letter = format.find_first_not_of("#0- +123456789.*hlzjt", percent + 1);
      if (letter == std::string_view::npos)
        break;
      printed_.text += format.substr(0, percent);
      convert(format.substr(percent, letter - percent), format[letter]);
      format.remove_prefix(letter + 1);
    }
    printed_.text += format;
    return printed_;
  }

private:
  uint64_t takeArgument(unsigned size) {
    next_ = roundUp(next_, size) + size;
    ++printed_.argumentCount;
    return readGeneric(warp_, lane_, next_ - size, size);
  }

  /// `options` is the conversion from its % up to its letter.
  void convert(std::string_view options, char letter) {
    const auto convertsBy = [&](std::string_view letters) {
      return letters.find(letter) != std::string_view::npos;
    };
    if (!convertsBy("diouxXcpseEfFgGaA")) {
      printed_.text += letter == '%' ? "%" : std::string(options) + letter;
      return;
    }
    const size_t sizeStart = std::min(options.find_first_of("hlzjt"), options.size());
    const std::string_view size = options.substr(sizeStart);
    std::string conversion;
    for (const char c : options.substr(0, sizeStart))
      conversion += c == '*' ? std::to_string(static_cast<int>(takeArgument(4))) : std::string(1, c);

    if (letter == 's')
      appendString(conversion);
    else if (letter == 'p')
      append(conversion + letter, reinterpret_cast<void *>(takeArgument(8)));
    else if (convertsBy("eEfFgGaA"))
      append(conversion + letter, fromWord<double>(takeArgument(8)));
    else if (letter == 'c' || size.empty())
      append(conversion + letter, static_cast<int>(takeArgument(4)));
    else if (size[0] == 'h')
      append(conversion + (size == "hh" ? "hh" : "h") + letter, static_cast<int>(takeArgument(4)));
    else
      append(conversion + "ll" + letter, static_cast<long long>(takeArgument(8)));
  }

  /// With a precision, the text need not end in a null.
  void appendString(const std::string &conversion) {
    const size_t dot = conversion.find('.');
    const size_t maxLength =
        dot == std::string::npos ? SIZE_MAX : std::strtoul(&conversion[dot + 1], nullptr, 10);
    const uint64_t address = takeArgument(8);
    append(conversion + 's', address ? readDeviceString(warp_, lane_, address, maxLength).c_str() : "(null)");
  }

  void append(const std::string &conversion, auto value) {
    std::string text(std::max(std::snprintf(nullptr, 0, conversion.c_str(), value), 0), '\0');
    std::snprintf(text.data(), text.size() + 1, conversion.c_str(), value);
    printed_.text += text;
  }

  Warp &warp_;
  unsigned lane_;
  uint64_t next_;
  PrintedText printed_;
};

} // namespace

PrintedText formatDevicePrintf(Warp &warp, unsigned lane, uint64_t format, uint64_t arguments) {
  return Printer(warp, lane, arguments).print(readDeviceString(warp, lane, format));
}

std::string readDeviceString(Warp &warp, unsigned lane, uint64_t address, size_t maxLength) {
  std::string text;
  for (char c = 0; text.size() < maxLength && (c = readGeneric(warp, lane, address + text.size(), 1)) != 0;)
    text += c;
  return text;
}

} // namespace hone::emulator
