#include "core/passes/examples.h"

#include <algorithm>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "core/base/status_macros.h"

namespace hloscope {
namespace {

using Pair = std::pair<absl::string_view, absl::string_view>;

// Names and contents.
constexpr Pair kFiles[] = {
#include "core/passes/example_files.inc"
};

std::vector<std::string> SplitList(absl::string_view list) {
  return absl::StrSplit(list, absl::ByAnyChar(", "), absl::SkipEmpty());
}

absl::Status SetRequestKey(absl::string_view key, absl::string_view value,
                           Example::WhileRequest& request) {
  if (key == "index") {
    for (const std::string& step : SplitList(value)) {
      if (!absl::SimpleAtoi(step, &request.index.emplace_back())) {
        return Invalid("'%s' is not an index", value);
      }
    }
  } else if (key == "shape") {
    request.shape = std::string(value);
  } else if (key == "transformer") {
    request.transformer = std::string(value);
  } else if (key == "adapt") {
    request.adapt = value == "yes";
  } else if (key == "blocked-at") {
    request.blocked_at = std::string(value);
  } else {
    return Invalid("'%s' is not a key of an example", key);
  }
  return absl::OkStatus();
}

absl::Status SetKey(absl::string_view key, absl::string_view value, Example& example) {
  if (key == "title") {
    example.title = std::string(value);
  } else if (key == "passes") {
    example.passes = SplitList(value);
  } else if (key == "shows") {
    absl::c_move(SplitList(value), std::back_inserter(example.shows));
  } else if (key == "declines") {
    absl::c_move(SplitList(value), std::back_inserter(example.declines));
  } else if (key == "while") {
    example.while_request = Example::WhileRequest{.loop = std::string(value)};
  } else if (example.while_request) {
    return SetRequestKey(key, value, *example.while_request);
  } else {
    return Invalid("'%s' is not a key of an example", key);
  }
  return absl::OkStatus();
}

// Takes the next line off `text`, if it is a comment.
std::optional<absl::string_view> TakeComment(absl::string_view& text) {
  if (!absl::ConsumePrefix(&text, "//")) return std::nullopt;
  const Pair parts = absl::StrSplit(text, absl::MaxSplits('\n', 1));
  text = parts.second;
  return absl::StripAsciiWhitespace(parts.first);
}

}  // namespace

absl::StatusOr<Example> ParseExample(absl::string_view name, absl::string_view contents) {
  Example example{.name = std::string(name)};
  std::optional<absl::string_view> line;
  while ((line = TakeComment(contents)) && !line->empty()) {
    const Pair entry = absl::StrSplit(*line, absl::MaxSplits(": ", 1));
    HLOSCOPE_RETURN_IF_ERROR(SetKey(entry.first, entry.second, example));
  }
  absl::string_view separator;
  while ((line = TakeComment(contents))) {
    if (!line->empty()) absl::StrAppend(&example.lesson, separator, *line);
    separator = line->empty() ? "\n\n" : " ";
  }
  if (example.title.empty() || example.lesson.empty()) {
    return Invalid("example %s needs a title and a lesson", name);
  }
  example.text = std::string(absl::StripLeadingAsciiWhitespace(contents));
  return example;
}

const std::vector<Example>& Examples() {
  static const std::vector<Example> kExamples = [] {
    std::vector<Example> examples;
    for (const auto& [name, contents] : kFiles) {
      // A test sees to it that every file is read.
      if (auto example = ParseExample(name, contents); example.ok()) {
        examples.push_back(*std::move(example));
      }
    }
    std::ranges::sort(examples, {}, &Example::name);
    return examples;
  }();
  return kExamples;
}

const Example* FindExample(absl::string_view name) {
  const auto found =
      absl::c_find_if(Examples(), [&](const Example& each) { return each.name == name; });
  return found == Examples().end() ? nullptr : &*found;
}

}  // namespace hloscope
