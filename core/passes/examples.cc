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
#include "core/io/text/parser.h"
#include "core/io/text/saved_text.h"

namespace hloscope {
namespace {

using Pair = std::pair<absl::string_view, absl::string_view>;

// Names and contents.
constexpr Pair kFiles[] = {
#include "core/passes/example_files.inc"
};

// The chapters, each with the names of its examples.
constexpr Pair kCourse[] = {
    {"First steps",
     "one_instruction one_element dead_code common_subexpressions algebra float_identities "
     "constants tuples"},
    {"Calls and branches", "inlining shared_computations conditionals fixed_point model_map"},
    {"Products and shapes",
     "attention sinking_reshapes transposed_operands general_dot empty_arrays dynamic_mean"},
    {"Loops",
     "short_loop loop_invariant carried_constant dead_slots embedding_lookup scatter_loop"},
    {"Changing a shape", "nested_loops scan kv_cache"},
    {"Close to the machine",
     "entry_layouts loop_fusion opened_fusion library_calls sharded_product"},
    {"Time and memory", "cost_of_order peak_memory"},
    {"Someone else's change", "review real_xla"},
    {"When a result is wrong", "nan_in_loop too_large miscompile"},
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
  } else if (key == "opens" && value == "map") {
    example.opens_on_map = true;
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

bool HasLesson(absl::string_view contents) {
  contents = absl::StripLeadingAsciiWhitespace(WithoutByteOrderMark(contents));
  return absl::StartsWith(TakeComment(contents).value_or(""), "title: ");
}

absl::StatusOr<Example> ParseExample(absl::string_view name, absl::string_view contents) {
  contents = absl::StripLeadingAsciiWhitespace(WithoutByteOrderMark(contents));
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
    for (const auto& [chapter, names] : kCourse) {
      for (const std::string& name : SplitList(names)) {
        // A test sees to it that every file is in a chapter, and is read.
        const Pair* file = std::ranges::find(kFiles, name, &Pair::first);
        if (file == std::end(kFiles)) continue;
        examples.push_back(ParseExample(name, file->second).value_or(Example()));
        examples.back().chapter = std::string(chapter);
      }
    }
    return examples;
  }();
  return kExamples;
}

const Example* FindExample(absl::string_view name) {
  const auto found =
      absl::c_find_if(Examples(), [&](const Example& each) { return each.name == name; });
  return found == Examples().end() ? nullptr : &*found;
}

const Example* NextExample(const Example& example, int delta) {
  if (example.chapter.empty()) return nullptr;
  const int64_t index = FindExample(example.name) - Examples().data() + delta;
  return index >= 0 && index < std::ssize(Examples()) ? &Examples()[index] : nullptr;
}

absl::StatusOr<ResolvedRequest> Resolve(const Example::WhileRequest& request,
                                        const HloModule& module) {
  const HloInstruction* loop = module.FindInstruction(request.loop);
  if (loop == nullptr)
    return Invalid("the lesson names the loop %%%s, which is not there", request.loop);
  const ShapeTransformer* transformer = FindTransformer(request.transformer);
  if (transformer == nullptr)
    return Invalid("the lesson names the transformer '%s', which is not one", request.transformer);
  HLOSCOPE_ASSIGN_OR_RETURN(const Shape shape, ParseShape(request.shape));
  return ResolvedRequest{{loop->id(), request.index, shape, request.adapt}, transformer};
}

}  // namespace hloscope
