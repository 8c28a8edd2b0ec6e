#include "core/diff/patterns/rule.h"

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include <absl/algorithm/container.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "core/diff/change_list.h"
#include "core/diff/patterns/census.h"
#include "core/diff/patterns/expression.h"
#include "core/diff/patterns/shape_rules.h"

namespace hloscope {
namespace {

constexpr size_t kMaxListedOps = 4;
constexpr size_t kMaxOutputsRead = 16;
constexpr size_t kMaxRuleSize = 110;

std::string Arrow(const std::string (&sides)[2]) { return absl::StrCat(sides[0], " → ", sides[1]); }

// By the opcodes alone: "dot, reshape → transpose", "broadcast removed".
std::string ByOpcodes(const Census& census, size_t limit, bool with_counts) {
  const std::string removed = ListOps(census.removed, limit, with_counts);
  const std::string added = ListOps(census.added, limit, with_counts);
  if (!removed.empty() && !added.empty()) return absl::StrCat(removed, " → ", added);
  if (!removed.empty()) return removed + " removed";
  if (!added.empty()) return added + " added";
  Instructions changed;
  for (const InstructionDiff* entry : census.changed) changed.push_back(entry->after);
  return changed.empty() ? "other operands" : ListOps(changed, limit, with_counts) + " changed";
}

PlaceRule OpcodeRule(const Census& census) {
  return {{ByOpcodes(census, kMaxListedOps, true), ByOpcodes(census, kMaxListedOps, false),
           ByOpcodes(census, 1, false)}};
}

// "%_where" for %_where.12.
std::string StemOf(const HloComputation& computation) {
  return "%" + computation.name().substr(0, computation.name().find('.'));
}

std::optional<PlaceRule> MoveRule(const Census& census) {
  const auto has_body = [](Op op) {
    return !op->callees().empty() && !AppliesToElements(op->opcode());
  };
  const auto gone = absl::c_find_if(census.removed, has_body);
  const auto made = absl::c_find_if(census.added, has_body);
  Instructions moved;
  bool is_fused = false;
  for (const InstructionDiff* entry : census.moved) {
    moved.push_back(entry->after);
    is_fused |= entry->after->parent()->IsFusionBody();
  }
  if (gone != census.removed.end() && made == census.added.end() &&
      (*gone)->opcode() == Opcode::kCall && !(moved.empty() && census.added.empty())) {
    return PlaceRule{{absl::StrCat("call to ", StemOf(*(*gone)->callee()), " inlined"),
                      "call inlined", "call inlined"}};
  }
  if (moved.empty()) return std::nullopt;
  const std::string how =
      is_fused                       ? " fused"
      : made != census.added.end()   ? absl::StrCat(" moved into a ", (*made)->opcode_spelling())
      : gone != census.removed.end() ? absl::StrCat(" moved out of a ", (*gone)->opcode_spelling())
                                     : " moved to another computation";
  return PlaceRule{
      {ListOps(moved, kMaxListedOps) + how, ListOps(moved, 1) + how, "instructions" + how}};
}

// Nothing reads either side.
std::optional<PlaceRule> UnusedRule(const ModuleDiff& diff, const Place& place,
                                    const Census& census) {
  const ComputationDiff& home = diff.computations[place.computation];
  if (home.before == nullptr || home.after == nullptr) {
    const std::string text = home.after ? "unused computation added" : "unused computation removed";
    return PlaceRule{{text, text, text}};
  }
  if (!place.outputs.empty() || !census.changed.empty()) return std::nullopt;
  const auto has_effect = [](Op op) { return op->HasOwnSideEffect(); };
  if (absl::c_any_of(census.removed, has_effect) || absl::c_any_of(census.added, has_effect)) {
    return std::nullopt;
  }
  return PlaceRule{{"unused " + ByOpcodes(census, kMaxListedOps, false),
                    "unused " + ByOpcodes(census, 1, false),
                    census.added.empty()     ? "unused instructions removed"
                    : census.removed.empty() ? "unused instructions added"
                                             : "unused instructions replaced"}};
}

bool IsAttribute(const FieldChange& change) {
  return change.field != "operands" && change.field != "shape" && change.field != "root" &&
         change.field != "opcode";
}

// "compare: direction LT → LE".
std::optional<PlaceRule> AttributeRule(const Census& census) {
  const InstructionDiff* lead = nullptr;
  for (const InstructionDiff* entry : census.changed) {
    if (absl::c_none_of(entry->changes, IsAttribute)) continue;
    if (lead == nullptr || Significance(entry->after) >= Significance(lead->after)) lead = entry;
  }
  if (lead == nullptr) return std::nullopt;
  std::vector<std::string> exact;
  std::vector<std::string> general;
  for (const FieldChange& change : lead->changes) {
    if (!IsAttribute(change)) continue;
    general.push_back((change.before.empty()  ? "gained "
                       : change.after.empty() ? "lost its "
                                              : "other ") +
                      change.field);
    const bool has_names =
        absl::StartsWith(change.before, "%") || absl::StartsWith(change.after, "%");
    exact.push_back(has_names ? general.back() : Describe(change));
  }
  const absl::string_view op = lead->after->opcode_spelling();
  return PlaceRule{{absl::StrCat(op, ": ", absl::StrJoin(exact, "; ")),
                    absl::StrCat(op, ": ", absl::StrJoin(general, "; ")),
                    absl::StrJoin(general, "; ")}};
}

// Both sides read alike, so the difference is in an attribute or in how often a value is computed.
PlaceRule LookalikeRule(const Census& census) {
  if (std::optional<PlaceRule> rule = AttributeRule(census)) return *std::move(rule);
  if (census.added.empty() == census.removed.empty()) return OpcodeRule(census);
  const bool merged = census.added.empty();
  const Instructions& ops = merged ? census.removed : census.added;
  const std::string how = merged ? ": duplicate removed" : ": duplicated";
  return {{ListOps(ops, kMaxListedOps) + how, ListOps(ops, 1) + how,
           merged ? "duplicates removed" : "duplicates added"}};
}

PlaceRule ExpressionRule(const ModuleDiff& diff, const Place& place, const Census& census) {
  if (place.outputs.size() > kMaxOutputsRead) return OpcodeRule(census);
  std::vector<Expressions> rules;
  for (const SharedValue& output : place.outputs) {
    std::optional<Expressions> written = ExpressionsOf(diff, place, output);
    if (!written) return OpcodeRule(census);
    if (written->exact[0] != written->exact[1]) rules.push_back(*std::move(written));
  }
  if (rules.empty()) return LookalikeRule(census);
  // The longest speaks for the place. The others are most often parts of it.
  const Expressions& main = *std::ranges::max_element(rules, {}, [](const Expressions& each) {
    return std::tuple(each.general[0].size() + each.general[1].size(), each.general[0],
                      each.general[1]);
  });
  if (Arrow(main.general).size() > kMaxRuleSize) return OpcodeRule(census);
  const bool says_all = absl::c_all_of(rules, [&](const Expressions& each) {
    return absl::StrContains(main.general[0], each.general[0]);
  });
  const absl::string_view rest = says_all ? "" : "; …";
  return {{absl::StrCat(Arrow(Arrow(main.exact).size() > kMaxRuleSize ? main.general : main.exact),
                        rest),
           absl::StrCat(Arrow(main.general), rest), ByOpcodes(census, 1, false)}};
}

PlaceRule MainRule(const ModuleDiff& diff, const Place& place, const Census& census) {
  std::optional<PlaceRule> rule = SignatureRule(census);
  if (!rule) rule = MoveRule(census);
  if (!rule) rule = UnusedRule(diff, place, census);
  if (!rule) rule = ShapeRule(census);
  const auto reads_otherwise = [](const InstructionDiff* entry) {
    return !absl::c_all_of(entry->changes, IsAttribute);
  };
  if (!rule && census.added.empty() && census.removed.empty() &&
      absl::c_none_of(census.changed, reads_otherwise)) {
    rule = AttributeRule(census);
  }
  return rule ? *std::move(rule) : ExpressionRule(diff, place, census);
}

// A loss is never left unsaid, whatever else happened.
void AddLosses(const ModuleDiff& diff, const Place& place, PlaceRule& rule) {
  for (const int32_t index : place.entries) {
    const InstructionDiff& entry = diff.instructions[index];
    for (const FieldChange& change : entry.changes) {
      if (!change.is_loss) continue;
      rule.has_loss = true;
      const std::string lost = "lost its " + change.field;
      for (std::string& text : rule.text) {
        if (!absl::StrContains(text, lost))
          absl::StrAppend(&text, "; ", entry.after->opcode_spelling(), " ", lost);
      }
    }
  }
}

}  // namespace

PlaceRule RuleOf(const ModuleDiff& diff, const Place& place) {
  const Census census(diff, place);
  PlaceRule rule = MainRule(diff, place, census);
  const auto is_renumbered = [](const InstructionDiff* entry) {
    return IsPlumbing(entry->after) &&
           (entry->after->opcode() != Opcode::kParameter || !entry->after->parent()->is_entry());
  };
  rule.may_be_knock_on |= !place.entries.empty() && census.moved.empty() &&
                          absl::c_all_of(census.changed, is_renumbered) &&
                          absl::c_all_of(census.added, IsPlumbing) &&
                          absl::c_all_of(census.removed, IsPlumbing);
  AddLosses(diff, place, rule);
  rule.may_be_knock_on &= !rule.has_loss;
  return rule;
}

}  // namespace hloscope
