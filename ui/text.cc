#include "ui/text.h"

#include <algorithm>
#include <string>

namespace hloscope {
namespace {

constexpr char16_t kEscapedByte = 0xDC00;

}  // namespace

QString FromFilePath(const std::filesystem::path& path) {
  if (QByteArrayView(path.native()).isValidUtf8()) return Q(path.native());
  QString text;
  for (const unsigned char byte : path.native())
    text += QChar(byte < 0x80 ? byte : kEscapedByte + byte);
  return text;
}

std::filesystem::path ToFilePath(const QString& path) {
  if (path.isValidUtf16()) return path.toStdString();
  std::string bytes(path.size(), ' ');
  std::ranges::transform(path, bytes.begin(),
                         [](QChar each) { return static_cast<char>(each.cell()); });
  return bytes;
}

}  // namespace hloscope
