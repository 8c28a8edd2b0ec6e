#include "core/analysis/map/module_summary.h"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_cat.h>

#include "core/analysis/map/parameter_names.h"
#include "core/ir/op/custom_calls.h"
#include "core/ir/op/work.h"

namespace hloscope {
namespace {

constexpr size_t kMaxParameterRows = 12;

using Row = ModuleSummary::Row;
using RowsByName = std::map<absl::string_view, Row>;

void AddTo(Row& row, Op op) {
  if (row.count++ == 0) row.first = op;
  row.bytes += static_cast<double>(op->shape().ByteSize());
}

ModuleSummary::Rows Ranked(ModuleSummary::Rows rows) {
  std::ranges::stable_sort(rows, std::greater(), &Row::bytes);
  return rows;
}

ModuleSummary::Rows Ranked(const RowsByName& by_name) {
  ModuleSummary::Rows rows;
  for (const auto& [name, row] : by_name)
    rows.push_back({std::string(name), row.first, row.count, row.bytes});
  return Ranked(std::move(rows));
}

// Parameters whose names begin alike.
struct Family {
  Row row;
  size_t depth = 0;
  Instructions members;
  bool is_final = false;
};

using ParameterNames = absl::flat_hash_map<Op, std::vector<absl::string_view>>;

std::vector<Family> Split(const Family& family, const ParameterNames& names) {
  std::map<std::string, Family> parts;
  for (const Op member : family.members) {
    const std::vector<absl::string_view>& name = names.at(member);
    const bool goes_on = family.depth < name.size();
    std::string key = family.row.name;
    if (goes_on) absl::StrAppend(&key, key.empty() ? "" : ".", name[family.depth]);
    if (name.empty()) key = member->shape().ToStringWithoutLayout();
    Family& part = parts[key];
    part.row.name = key;
    part.depth = family.depth + 1;
    part.is_final = !goes_on;
    part.members.push_back(member);
    AddTo(part.row, member);
  }
  std::vector<Family> split;
  for (auto& [key, part] : parts) split.push_back(std::move(part));
  return split;
}

ModuleSummary::Rows GroupParameters(const Instructions& parameters) {
  ParameterNames names;
  for (const Op parameter : parameters) names[parameter] = ParameterName(*parameter);
  // Level by level, so that no family is told in more detail than its peers.
  std::vector<Family> families = Split({.members = parameters}, names);
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    std::vector<Family> finer;
    for (const Family& family : families) {
      std::vector<Family> parts = family.is_final ? std::vector{family} : Split(family, names);
      has_grown |= !family.is_final;
      absl::c_move(parts, std::back_inserter(finer));
    }
    if (finer.size() > kMaxParameterRows) break;
    families = std::move(finer);
  }
  ModuleSummary::Rows rows;
  for (Family& family : families) rows.push_back(std::move(family.row));
  rows = Ranked(std::move(rows));
  while (rows.size() > kMaxParameterRows) {
    const Row last = std::move(rows.back());
    rows.pop_back();
    rows.back() = {"others", last.first, rows.back().count + last.count,
                   rows.back().bytes + last.bytes};
  }
  return rows;
}

}  // namespace

ModuleSummary SummarizeModule(const HloModule& module) {
  ModuleSummary summary;
  RowsByName types, collectives, library_calls;
  for (const HloComputation* computation : module.CallersFirst()) {
    for (const Op op : computation->instructions()) {
      if (op->shape().is_array()) AddTo(types[Spelling(op->shape().element_type())], op);
      if (IsCollective(op->opcode())) AddTo(collectives[op->opcode_spelling()], op);
      if (op->opcode() == Opcode::kWhile) summary.loops.push_back(op);
      const auto* call = op->attributes().get_if<CustomCallAttributes>();
      if (call && !IsCustomCall(*op, CustomCall::kMarker)) AddTo(library_calls[call->target], op);
    }
  }
  if (module.entry() != nullptr) summary.parameters = GroupParameters(module.entry()->parameters());
  for (const Op parameter : module.entry() ? module.entry()->parameters() : Instructions()) {
    parameter->shape().ForEachLeaf([&](const ShapeIndex&, const Shape& leaf) {
      if (leaf.is_array()) summary.parameter_elements += ElementsOf(leaf);
    });
  }
  summary.types = Ranked(types);
  summary.collectives = Ranked(collectives);
  summary.library_calls = Ranked(library_calls);
  return summary;
}

}  // namespace hloscope
