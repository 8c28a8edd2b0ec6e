#include "core/analysis/loops/slot_names.h"

#include <filesystem>
#include <vector>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include "core/analysis/scopes/op_names.h"

namespace hloscope {
namespace {

std::string NameOfParameter(const HloInstruction& parameter) {
  const OpMetadata& metadata = parameter.metadata();
  // PyTorch gives every parameter its type for a name.
  if (metadata.op_name.empty() || metadata.op_name == metadata.op_type) return parameter.name();
  return absl::StrReplaceAll(metadata.op_name, {{"\\'", "'"}});
}

std::string PlaceInProgram(const HloInstruction& op) {
  const std::vector<SourceFrame> stack = op.parent()->parent()->header().StackOf(op.metadata());
  const std::vector<absl::string_view> scopes = ParseOpName(op.metadata().op_name).names;
  const absl::string_view scope = scopes.empty() ? "" : scopes.back();
  if (stack.empty()) return std::string(scope);
  return absl::StrCat(scope, scope.empty() ? "" : ", ",
                      std::filesystem::path(stack[0].file).filename().string(), ":", stack[0].line);
}

}  // namespace

std::string NameOfSlot(const HloInstruction& loop, const LoopSlot& slot, ValueTracer& tracer) {
  const HloModule& module = *loop.parent()->parent();
  const auto [first, index] = tracer.ElementOrigin({{loop.operand(0), slot.index}}).part;
  if (first->opcode() == Opcode::kParameter && first->parent()->is_entry() && index.empty()) {
    return NameOfParameter(*first);
  }
  std::string name = slot.writer ? PlaceInProgram(*module.Find(*slot.writer)) : "";
  if (name.empty()) name = PlaceInProgram(*first);
  if (name.empty() && !slot.readers.empty()) name = PlaceInProgram(*module.Find(slot.readers[0]));
  return name;
}

std::string ShortName(absl::string_view name) {
  constexpr size_t kTellingLength = 7;  // "kernel", "bias" and "scale" are every layer's.
  const std::vector<absl::string_view> keys =
      absl::StrSplit(name, absl::ByAnyChar("[]'\\"), absl::SkipEmpty());
  if (keys.size() < 2 || name.back() != ']') return std::string(name);
  if (keys.size() == 2 || keys.back().size() >= kTellingLength) return std::string(keys.back());
  return absl::StrCat(keys.end()[-2], ".", keys.back());
}

}  // namespace hloscope
