#include "core/diff/comparison.h"

#include <algorithm>
#include <string>
#include <variant>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_cat.h>

#include "core/io/text/callee_keys.h"
#include "core/io/text/printer.h"
#include "core/io/text/value_printer.h"

namespace hloscope {
namespace {

using Changes = std::vector<FieldChange>;

// What a careless rewrite forgets, and what then changes results or placement without a word.
constexpr absl::string_view kEasilyLost[] = {
    "operand_precision", "algorithm", "result_accuracy", "feature_group_count",
    "batch_group_count", "sharding",  "backend_config"};

void AddChange(absl::string_view field, std::string before, std::string after, Changes& changes) {
  const bool is_loss = after.empty() && absl::c_linear_search(kEasilyLost, field);
  changes.push_back({std::string(field), std::move(before), std::move(after), is_loss});
}

// Values are never empty, so that stands for a key that is missing.
void ComparePairs(const std::vector<KeyValue>& before, const std::vector<KeyValue>& after,
                  Changes& changes) {
  absl::flat_hash_map<absl::string_view, absl::string_view> unpaired;
  for (const auto& [key, value] : after) unpaired[key] = value;
  for (const auto& [key, value] : before) {
    const absl::string_view other = unpaired[key];
    if (value != other) AddChange(key, value, std::string(other), changes);
    unpaired.erase(key);
  }
  for (const auto& [key, value] : after) {
    if (unpaired.contains(key)) AddChange(key, "", value, changes);
  }
}

std::string Describe(const Field& field) {
  const auto* literal = std::get_if<const std::optional<Literal>*>(&field.value);
  if (literal == nullptr) return PrintField(field);
  if (!**literal) return "{...}";
  const int64_t count = (**literal)->shape().is_array() ? (**literal)->element_count()
                                                        : (**literal)->shape().ByteSize();
  if (count <= PrintOptions::Brief().max_literal_elements) return PrintLiteral(***literal);
  return absl::StrCat("{...} with hash ", absl::Hex((**literal)->Hash() & 0xFFFFFFFF));
}

void CompareFields(const Attributes& before, const Attributes& after, Changes& changes) {
  if (before == after) return;
  const std::vector<Field> old_fields = before.PrintedFields();
  const std::vector<Field> new_fields = after.PrintedFields();
  for (const Field& field : old_fields) {
    if (field.key == "opcode") continue;  // Of an unknown op, and compared already.
    const auto other = std::ranges::find(new_fields, field.key, &Field::key);
    if (other != new_fields.end() && SameValue(field, *other)) continue;
    AddChange(field.key, Describe(field), other == new_fields.end() ? "" : Describe(*other),
              changes);
  }
  for (const Field& field : new_fields) {
    if (field.key != "opcode" && std::ranges::count(old_fields, field.key, &Field::key) == 0) {
      AddChange(field.key, "", Describe(field), changes);
    }
  }
}

std::vector<KeyValue> MeaningOf(const Annotations& annotations) {
  std::vector<KeyValue> pairs = annotations.unknown;
  if (annotations.sharding) pairs.push_back({"sharding", PrintSharding(*annotations.sharding)});
  if (!annotations.frontend_attributes.empty()) {
    pairs.push_back(
        {"frontend_attributes", PrintFrontendAttributes(annotations.frontend_attributes)});
  }
  if (!annotations.backend_config.empty()) {
    pairs.push_back({"backend_config", PrintStringOrDict(annotations.backend_config)});
  }
  return pairs;
}

// Frames are numbered anew in each file, so they are compared by where they point.
std::string DescribeMetadata(const HloInstruction& instruction) {
  OpMetadata metadata = instruction.metadata();
  const std::vector<SourceFrame> stack = instruction.parent()->parent()->header().StackOf(metadata);
  metadata.stack_frame_id = 0;
  if (!stack.empty()) {
    metadata.source_file = stack[0].file;
    metadata.source_line = stack[0].line;
  }
  return PrintMetadata(metadata);
}

void CompareCallees(const HloInstruction& before, const HloInstruction& after,
                    const Matching& matching, Changes& changes) {
  const auto same = [&](const HloComputation* a, const HloComputation* b) {
    return matching.Of(Side::kBefore, a) == b;
  };
  if (absl::c_equal(before.callees(), after.callees(), same)) return;
  const CalleeKeys keys = CalleeKeysOf(after.opcode());
  const size_t count = keys.single.size();
  if (!keys.list.empty() || before.callees().size() != count || after.callees().size() != count) {
    return AddChange(keys.list.empty() ? "called_computations" : keys.list,
                     JoinRefs(before.callees()), JoinRefs(after.callees()), changes);
  }
  for (size_t i = 0; i < count; ++i) {
    if (same(before.callees()[i], after.callees()[i])) continue;
    AddChange(keys.single[i], before.callees()[i]->Ref(), after.callees()[i]->Ref(), changes);
  }
}

void CompareEdges(const HloInstruction& before, const HloInstruction& after,
                  const Matching& matching, Changes& changes) {
  const auto same = [&](const HloInstruction* a, const HloInstruction* b) {
    return matching.IsSameValue(a, b);
  };
  if (!absl::c_equal(before.operands(), after.operands(), same)) {
    AddChange("operands", JoinRefs(before.operands()), JoinRefs(after.operands()), changes);
  }

  const Instructions& old_edges = before.control_predecessors();
  const Instructions& new_edges = after.control_predecessors();
  const absl::flat_hash_set<const HloInstruction*> kept(new_edges.begin(), new_edges.end());
  const auto is_kept = [&](auto* edge) { return kept.contains(matching.Of(Side::kBefore, edge)); };
  if (old_edges.size() != new_edges.size() || !absl::c_all_of(old_edges, is_kept)) {
    AddChange("control-predecessors", JoinRefs(old_edges), JoinRefs(new_edges), changes);
  }

  if (before.is_root() != after.is_root() &&
      !same(before.parent()->root(), after.parent()->root())) {
    AddChange("root", before.is_root() ? "ROOT" : "", after.is_root() ? "ROOT" : "", changes);
  }
}

}  // namespace

bool SameShape(const Shape& a, const Shape& b, const ComparisonRules& rules) {
  if (rules.options.ignore_shapes) return true;
  if (rules.options.ignore_layouts) return EqualIgnoringLayout(a, b);
  return rules.missing_layout_is_default ? EqualInMemory(a, b) : a == b;
}

std::vector<FieldChange> CompareInstruction(const HloInstruction* before, const Matching& matching,
                                            const ComparisonRules& rules) {
  const HloInstruction* after = matching.Of(Side::kBefore, before);
  Changes changes;
  if (before->opcode_spelling() != after->opcode_spelling()) {
    AddChange("opcode", std::string(before->opcode_spelling()),
              std::string(after->opcode_spelling()), changes);
  }
  if (!SameShape(before->shape(), after->shape(), rules)) {
    AddChange("shape", before->shape().ToString(), after->shape().ToString(), changes);
  }
  if (!matching.IsMoved(before)) {
    CompareEdges(*before, *after, matching, changes);
    CompareCallees(*before, *after, matching, changes);
  }
  CompareFields(before->attributes(), after->attributes(), changes);
  const Annotations& old_notes = before->annotations();
  const Annotations& new_notes = after->annotations();
  if (&old_notes != &new_notes && !old_notes.SameMeaning(new_notes)) {
    ComparePairs(MeaningOf(old_notes), MeaningOf(new_notes), changes);
  }
  if (rules.options.compare_metadata) {
    ComparePairs({{"metadata", DescribeMetadata(*before)}},
                 {{"metadata", DescribeMetadata(*after)}}, changes);
  }
  return changes;
}

std::vector<FieldChange> CompareHeaders(const ModuleHeader& before, const ModuleHeader& after,
                                        const ComparisonRules& rules) {
  const auto same = [&](const ShapeLayout& a, const ShapeLayout& b) {
    return SameShape(a.shape(), b.shape(), rules);
  };
  Changes changes;
  ComparePairs(PrintHeaderAttributes(before), PrintHeaderAttributes(after), changes);
  if (same(before.entry_layout.result, after.entry_layout.result) &&
      absl::c_equal(before.entry_layout.parameters, after.entry_layout.parameters, same)) {
    std::erase_if(changes, [](auto& change) { return change.field == "entry_computation_layout"; });
  }
  return changes;
}

}  // namespace hloscope
