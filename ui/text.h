#pragma once

#include <filesystem>

#include <QString>
#include <absl/strings/string_view.h>

namespace hloscope {

// Core speaks UTF-8.
inline QString Q(absl::string_view text) {
  return QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size()));
}

inline QString Capitalized(absl::string_view text) {
  return Q(text).left(1).toUpper() + Q(text).mid(1);
}

// A name that is not UTF-8 keeps its high bytes as lone surrogates, which no real text has.
QString FromFilePath(const std::filesystem::path& path);
std::filesystem::path ToFilePath(const QString& path);

// For a tooltip, which would otherwise take a user's text for HTML if it looked like it.
inline QString PlainTooltip(const QString& text) {
  return Q("<p style='white-space:pre-wrap'>%1</p>").arg(text.toHtmlEscaped());
}

}  // namespace hloscope
