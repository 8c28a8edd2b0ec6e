#include "core/ir/library/config.h"

#include <algorithm>
#include <cmath>

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <nlohmann/json.hpp>

#include "core/base/json.h"
#include "core/base/status_macros.h"

namespace hloscope::library {
namespace {

using Fields = std::map<std::string, std::vector<std::string>>;

// No dimension, size or count in a config is larger, and sums and products of two cannot overflow.
constexpr double kLargestInteger = 1u << 31;

void Flatten(const Json& value, const std::string& path, Fields& fields) {
  if (value.is_object()) {
    for (const auto& [key, member] : value.items()) {
      Flatten(member, path.empty() ? key : absl::StrCat(path, ".", key), fields);
    }
  } else if (value.is_array()) {
    for (const Json& element : value) Flatten(element, path, fields);
  } else {
    fields[path].push_back(value.is_string() ? value.get<std::string>() : value.dump());
  }
}

bool ReadFfiDictionary(absl::string_view text, Fields& fields) {
  if (!absl::ConsumePrefix(&text, "{") || !absl::ConsumeSuffix(&text, "}")) return false;
  for (const absl::string_view entry : absl::StrSplit(text, ',', absl::SkipWhitespace())) {
    const std::vector<absl::string_view> parts = absl::StrSplit(entry, absl::ByAnyChar("=:"));
    if (parts.size() < 2 || entry[parts[0].size()] != '=') return false;
    fields[std::string(absl::StripAsciiWhitespace(parts[0]))] = {
        std::string(absl::StripAsciiWhitespace(parts[1]))};
  }
  return true;
}

}  // namespace

Config::Config(const HloInstruction& call, absl::string_view section) {
  const absl::string_view text = absl::StripAsciiWhitespace(call.annotations().backend_config);
  if (const Json json = ParseJsonObject(text); json.is_object()) {
    const auto inner = json.find(std::string(section));
    Flatten(inner == json.end() ? json : *inner, "", fields_);
  } else if (!text.empty() && !ReadFfiDictionary(text, fields_)) {
    status_ = Invalid("has a backend_config that cannot be read");
  }
}

void Config::NotUnderstood(absl::string_view key, absl::string_view value) {
  status_.Update(Invalid("has %s %s, which is not understood", key, absl::Utf8SafeCEscape(value)));
}

std::vector<std::string> Config::Names(absl::string_view key) {
  const auto field = fields_.find(std::string(key));
  if (field == fields_.end()) return {};
  settings_.push_back({field->first, absl::StrJoin(field->second, ", ")});
  return field->second;
}

std::vector<double> Config::Numbers(absl::string_view key) {
  std::vector<double> numbers;
  for (const std::string& text : Names(key)) {
    if (!absl::SimpleAtod(text, &numbers.emplace_back())) NotUnderstood(key, text);
  }
  return numbers;
}

Dims Config::Integers(absl::string_view key) {
  Dims integers;
  for (const double number : Numbers(key)) {
    const bool fits = std::abs(number) <= kLargestInteger && number == std::trunc(number);
    if (!fits) NotUnderstood(key, absl::StrCat(number));
    integers.push_back(fits ? static_cast<int64_t>(number) : 0);
  }
  return integers;
}

double Config::Number(absl::string_view key) {
  const std::vector<double> numbers = Numbers(key);
  return numbers.empty() ? 0 : numbers[0];
}

int64_t Config::Integer(absl::string_view key) {
  const Dims integers = Integers(key);
  return integers.empty() ? 0 : integers[0];
}

bool Config::Flag(absl::string_view key) { return Choice(key, {"false", "true"}) == "true"; }

absl::string_view Config::Choice(absl::string_view key, absl::Span<const absl::string_view> known) {
  const std::vector<std::string> names = Names(key);
  if (names.empty()) return known[0];
  size_t position = 0;
  if (!absl::SimpleAtoi(names[0], &position)) {
    position = std::ranges::find(known, absl::string_view(names[0])) - known.begin();
  }
  if (position < known.size() && !known[position].empty()) return known[position];
  NotUnderstood(key, names[0]);
  return known[0];
}

char Config::Letter(absl::string_view key, absl::string_view known) {
  const int64_t code = Integer(key);
  const auto letter = std::ranges::find(known, code);
  if (letter == known.end()) {
    NotUnderstood(key, absl::StrCat(code));
    return known[0];
  }
  settings_.back().value = std::string(1, *letter);
  return *letter;
}

DotDimensionNumbers Config::DotDimensions(absl::string_view key) {
  const auto list = [&](absl::string_view name) {
    return Integers(absl::StrCat(key, ".", name, "_dimensions"));
  };
  return {list("lhs_batch"), list("lhs_contracting"), list("rhs_batch"), list("rhs_contracting")};
}

}  // namespace hloscope::library
