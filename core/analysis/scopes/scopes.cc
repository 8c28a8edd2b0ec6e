#include "core/analysis/scopes/scopes.h"

#include <algorithm>
#include <deque>
#include <ranges>
#include <tuple>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>
#include <absl/strings/str_join.h>

#include "core/analysis/cost.h"
#include "core/analysis/scopes/op_names.h"
#include "core/analysis/scopes/phases.h"
#include "core/analysis/scopes/python_calls.h"

namespace hloscope {
namespace {

constexpr int32_t kMaxScopeDepth = 48;
constexpr size_t kMinFunctionSize = 3;  // In instructions. A contraction counts as that many.
constexpr double kNearlyAll = 0.95;
constexpr double kMost = 0.8;
constexpr absl::string_view kPhaseNames[] = {"forward", "backward", "update"};

// Instructions with the same metadata, and those of their name scopes that are still to be made.
struct Origin {
  absl::Span<const absl::string_view> names;
  PythonCalls calls;
  absl::InlinedVector<Op, 3> ops;
  size_t size = 0;
};

// What is placed as a whole: a name scope, or an origin that has no name left.
struct Member {
  absl::string_view name;
  PythonCalls calls;  // That all its origins share.
  absl::InlinedVector<Origin*, 2> origins;
  size_t size = 0;
};
using Members = std::vector<Member>;

size_t SizeOf(const Members& members, bool with_named = true) {
  size_t size = 0;
  for (const Member& member : members) size += with_named || member.name.empty() ? member.size : 0;
  return size;
}

size_t SharedLength(PythonCalls a, PythonCalls b) {
  if (a.data() == b.data()) return std::min(a.size(), b.size());
  return absl::c_mismatch(a, b).first - a.begin();
}

// The calls that were passed over since the last scope was made.
struct Passed {
  size_t count = 0;
  const PythonCall* last_layer = nullptr;
};

Members GroupByName(absl::Span<Origin* const> origins) {
  Members members;
  absl::flat_hash_map<absl::string_view, size_t> named;
  for (Origin* origin : origins) {
    const absl::string_view name = origin->names.empty() ? "" : origin->names.front();
    const size_t at =
        name.empty() ? members.size() : named.try_emplace(name, members.size()).first->second;
    if (at == members.size()) members.push_back({name});
    if (!name.empty()) origin->names.remove_prefix(1);
    Member& member = members[at];
    // A function that was traced by itself has a stack with another beginning, which tells nothing.
    const size_t shared = SharedLength(member.calls, origin->calls);
    if (member.calls.empty()) member.calls = origin->calls;
    if (shared > 0) member.calls = member.calls.first(shared);
    member.origins.push_back(origin);
    member.size += origin->size;
  }
  return members;
}

// The first group has those whose stacks end before `depth`; each other, those of one call.
std::vector<Members> GroupByCall(Members members, size_t depth) {
  std::vector<Members> groups(1);
  absl::flat_hash_map<std::pair<absl::string_view, int32_t>, size_t> numbers;
  for (Member& member : members) {
    size_t at = 0;
    if (depth < member.calls.size()) {
      const PythonCall& call = member.calls[depth];
      at = numbers.try_emplace({call.name, call.line}, groups.size()).first->second;
    }
    if (at == groups.size()) groups.emplace_back();
    groups[at].push_back(std::move(member));
  }
  return groups;
}

// The call at `depth`; or, where a layer does nothing but call another, that one.
const PythonCall& NamingCall(const Members& members, size_t depth) {
  const PythonCalls calls = members.front().calls;
  const auto goes_on = [&](const Member& member) {
    return depth + 1 < member.calls.size() && member.calls[depth + 1].is_layer &&
           member.calls[depth + 1] == calls[depth + 1];
  };
  while (calls[depth].is_layer && absl::c_all_of(members, goes_on)) ++depth;
  return calls[depth];
}

// The metadata that tells where it belongs. Null if it has none, or goes with its neighbours.
const OpMetadata* PlacingMetadata(Op op) {
  const auto is_named = [](Op each) { return !each->metadata().op_name.empty(); };
  const OpCategory category = Info(op->opcode()).category;
  if (category == OpCategory::kParameter || op->opcode() == Opcode::kConstant ||
      op->opcode() == Opcode::kTuple) {
    return nullptr;
  }
  Op best = is_named(op) ? op : nullptr;
  if (category == OpCategory::kFusion && !op->callees().empty()) {
    for (const Op inside : op->callee()->instructions()) {
      if (!is_named(inside) || inside->opcode() == Opcode::kParameter) continue;
      if (IsContraction(inside->opcode())) return &inside->metadata();
      if (!is_named(op)) best = inside;
    }
  }
  return best != nullptr ? &best->metadata() : nullptr;
}

}  // namespace

class ScopeIndexBuilder {
 public:
  ScopeIndexBuilder(const HloModule& module, ScopeIndex& index)
      : index_(index),
        stacks_(module.header()),
        phases_(module.instruction_id_limit(), Phase::kNone),
        is_placed_(module.instruction_id_limit()) {}

  // Its first caller must have been added.
  void Add(const HloComputation& computation) {
    const Op caller = index_.FirstCaller(computation);
    const ScopeId base = caller != nullptr ? index_.Of(*caller) : ScopeId::kRoot;
    for (const Op op : computation.instructions()) {
      index_.of_[ToIndex(op->id())] = base;
      for (const HloComputation* callee : op->callees()) {
        Op& first = index_.first_callers_[ToIndex(callee->id())];
        if (first == nullptr && !callee->is_entry()) first = op;
      }
    }
    if (caller != nullptr && !CostsWhatItCalls(*caller)) return;
    PlaceByMetadata(computation, base, caller ? caller->metadata() : no_metadata_);
    PlaceTheRest(computation, base);
  }

 private:
  Phase& PhaseOf(Op op) { return phases_[ToIndex(op->id())]; }

  void Place(Op op, ScopeId scope) {
    index_.of_[ToIndex(op->id())] = scope;
    is_placed_[ToIndex(op->id())] = true;
  }

  ScopeId Child(ScopeId parent, absl::string_view name, Scope::Kind kind, int32_t line = 0) {
    const int32_t depth = index_[parent].depth + 1;
    if (depth > kMaxScopeDepth) return parent;
    const auto [child, is_new] =
        children_.try_emplace({parent, name, line}, ScopeId(index_.size()));
    if (is_new) index_.scopes_.push_back({std::string(name), kind, parent, depth});
    return child->second;
  }

  ScopeId PhaseScope(ScopeId base, Phase phase) {
    if (phase == Phase::kNone) return base;
    return Child(base, kPhaseNames[static_cast<size_t>(phase)], Scope::Kind::kPhase);
  }

  bool IsInPhase(ScopeId scope) const {
    while (index_[scope].kind != Scope::Kind::kPhase) scope = index_[scope].parent;
    return scope != ScopeId::kRoot;
  }

  void PlaceByMetadata(const HloComputation& computation, ScopeId base, const OpMetadata& caller) {
    std::deque<NameScopes> parsed;
    absl::flat_hash_map<absl::string_view, const NameScopes*> by_name(
        computation.instruction_count() / 4);
    std::vector<std::tuple<Op, const NameScopes*, const OpMetadata*>> named;
    const bool may_have_phases = !IsInPhase(base);
    for (const Op op : computation.instructions()) {
      const OpMetadata* metadata = PlacingMetadata(op);
      if (metadata == nullptr) continue;
      const NameScopes*& scopes = by_name[metadata->op_name];
      if (scopes == nullptr)
        scopes = &parsed.emplace_back(ParseOpName(metadata->op_name, caller.op_name));
      if (may_have_phases) PhaseOf(op) = scopes->phase;
      if (!scopes->names.empty() || !stacks_.Of(*metadata).empty())
        named.emplace_back(op, scopes, metadata);
    }
    CompletePhases(computation, phases_);

    std::deque<Origin> origins;
    absl::flat_hash_map<std::tuple<Phase, const NameScopes*, int32_t>, Origin*> by_key(
        parsed.size());
    std::vector<Origin*> by_phase[static_cast<size_t>(Phase::kNone) + 1];
    for (const auto& [op, scopes, metadata] : named) {
      Origin*& origin = by_key[{PhaseOf(op), scopes, metadata->stack_frame_id}];
      if (origin == nullptr) {
        const PythonCalls calls = stacks_.Of(*metadata);
        origin = &origins.emplace_back(
            Origin{scopes->names, calls.subspan(SharedLength(calls, stacks_.Of(caller)))});
        by_phase[static_cast<size_t>(PhaseOf(op))].push_back(origin);
      }
      origin->ops.push_back(op);
      origin->size += IsContraction(op->opcode()) ? kMinFunctionSize : 1;
    }
    for (const Phase phase : {Phase::kForward, Phase::kBackward, Phase::kUpdate, Phase::kNone}) {
      const std::vector<Origin*>& each = by_phase[static_cast<size_t>(phase)];
      if (!each.empty()) PlaceMembers(PhaseScope(base, phase), GroupByName(each), 0, {});
    }
  }

  // The first `known` calls of the members' stacks lead to `scope`. Calls that nearly all of them
  // go on to share make no scope, since it would hold the same.
  void PlaceMembers(ScopeId scope, Members members, size_t known, Passed passed) {
    const auto size = static_cast<double>(SizeOf(members));
    for (size_t depth = known;; ++depth) {
      std::vector<Members> groups = GroupByCall(std::move(members), depth);
      const auto largest = std::find_if(groups.begin() + 1, groups.end(), [&](const Members& each) {
        return static_cast<double>(SizeOf(each)) >= kNearlyAll * size;
      });
      members.clear();
      if (largest != groups.end()) {
        members.swap(*largest);
        const PythonCall& call = members.front().calls[depth];
        passed = {passed.count + 1, call.is_layer ? &call : passed.last_layer};
      } else if (passed.last_layer && passed.count >= 2 && SaysLittle(scope, groups, size)) {
        scope =
            Child(scope, passed.last_layer->name, Scope::Kind::kFunction, passed.last_layer->line);
      }
      for (size_t i = 0; i < groups.size(); ++i) {
        if (i > 0 && SizeOf(groups[i], /*with_named=*/false) >= kMinFunctionSize) {
          const int32_t line = groups[i].front().calls[depth].line;
          const ScopeId function =
              Child(scope, NamingCall(groups[i], depth).name, Scope::Kind::kFunction, line);
          PlaceMembers(function, std::move(groups[i]), depth + 1, {});
          continue;
        }
        for (const Member& member : groups[i]) {
          const bool is_alone = static_cast<double>(member.size) >= kNearlyAll * size;
          PlaceMember(scope, member, depth, is_alone ? passed : Passed());
        }
      }
      if (members.empty()) return;
    }
  }

  // Whether it is a name scope with hardly any inside it.
  bool SaysLittle(ScopeId scope, absl::Span<const Members> groups, double size) const {
    size_t unnamed = 0;
    for (const Members& group : groups) unnamed += SizeOf(group, /*with_named=*/false);
    return index_[scope].kind == Scope::Kind::kName && static_cast<double>(unnamed) >= kMost * size;
  }

  void PlaceMember(ScopeId scope, const Member& member, size_t known, Passed passed) {
    if (member.name.empty()) {
      for (const Op op : member.origins.front()->ops) Place(op, scope);
      return;
    }
    const Scope::Kind kind = member.name == kRecomputed ? Scope::Kind::kPhase : Scope::Kind::kName;
    for (Origin* origin : member.origins)
      origin->calls.remove_prefix(std::min(known, SharedLength(origin->calls, member.calls)));
    PlaceMembers(Child(scope, member.name, kind), GroupByName(member.origins), 0, passed);
  }

  // One that the author's code made outside any scope stays there. What a compiler or a tracer
  // added goes with its first user of the same phase.
  void PlaceTheRest(const HloComputation& computation, ScopeId base) {
    for (const Op op : std::views::reverse(computation.instructions())) {
      if (is_placed_[ToIndex(op->id())] || op->opcode() == Opcode::kParameter) continue;
      Op first = nullptr;
      for (const HloInstruction::Use& use : op->uses()) {
        if (PhaseOf(use.user) == PhaseOf(op) && (!first || use.user->id() < first->id()))
          first = use.user;
      }
      const bool is_authors =
          PlacingMetadata(op) && !op->operands().empty() && op->opcode() != Opcode::kBroadcast;
      Place(op, first && !is_authors ? index_.Of(*first) : PhaseScope(base, PhaseOf(op)));
    }
  }

  ScopeIndex& index_;
  const OpMetadata no_metadata_;
  PythonStacks stacks_;
  std::vector<Phase> phases_;  // Both by instruction id.
  std::vector<bool> is_placed_;
  absl::flat_hash_map<std::tuple<ScopeId, absl::string_view, int32_t>, ScopeId> children_;
};

ScopeIndex::ScopeIndex(const HloModule& module)
    : scopes_(1),
      of_(module.instruction_id_limit()),
      first_callers_(module.computation_id_limit()) {
  ScopeIndexBuilder builder(module, *this);
  for (const HloComputation* each : module.CallersFirst()) {
    if (each->is_entry() || FirstCaller(*each) != nullptr) builder.Add(*each);
  }
}

std::string ScopeIndex::Path(ScopeId id) const {
  std::vector<absl::string_view> names;
  for (; id != ScopeId::kRoot; id = (*this)[id].parent) names.push_back((*this)[id].name);
  return absl::StrJoin(names.rbegin(), names.rend(), "/");
}

ScopeId ScopeIndex::AncestorAt(ScopeId id, int32_t depth) const {
  while ((*this)[id].depth > depth) id = (*this)[id].parent;
  return id;
}

}  // namespace hloscope
