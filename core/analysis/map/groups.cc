#include "core/analysis/map/groups.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>

#include "core/analysis/call_path.h"
#include "core/analysis/map/group_tidying.h"
#include "core/analysis/map/op_words.h"
#include "core/analysis/map/structure.h"
#include "core/analysis/map/weights.h"

namespace hloscope {
namespace {

constexpr int kMaxGroupDepth = 64;
constexpr int64_t kMaxUndivided = 24;  // So many instructions can be read as they are.
constexpr size_t kMaxUncutHeavy = 4;
constexpr double kSlightBytes = 0.05;      // Of a function, against one instruction around it.
constexpr double kNotableShare = 0.02;     // Of the module's flops.
constexpr double kLeastLayerShare = 0.25;  // Of the flops around them.
constexpr int64_t kMinFunction = 4;  // Shown instructions of a function that is to be a block,
constexpr int64_t kMinUnnamed = 8;   // and ones that compute, of a block with no name.

bool IsResult(Op op) {
  return op->parent()->is_entry() && absl::c_any_of(op->uses(), [](const HloInstruction::Use& use) {
           return use.user->is_root();
         });
}

class Grouper {
 public:
  Grouper(const ScopeIndex& scopes, const OpRoles& roles, const CostAnalysis& costs)
      : scopes_(scopes), roles_(roles), costs_(costs), tidier_(roles, costs) {}

  Group Entry(const HloComputation& entry) {
    all_flops_ = costs_.Of(entry).flops;
    places_.resize(entry.parent()->instruction_id_limit());
    Group parameters = {.name = "parameters", .kind = BlockKind::kParameters, .is_named = true};
    Group result = {.name = "result", .kind = BlockKind::kResult, .is_named = true};
    Group root = {.name = entry.parent()->name(), .is_named = true};
    for (const Op op : entry.instructions()) {
      const bool is_result = op->is_root() && op->opcode() == Opcode::kTuple;
      (op->opcode() == Opcode::kParameter ? parameters.own
       : is_result                        ? result.own
                                          : root.ops)
          .push_back(op);
    }
    Divide(root, ScopeId::kRoot);
    tidier_.NameBackwardLayers(root);
    if (root.children.empty() && !root.own.empty()) {
      root.children.push_back({.name = NameByOps(root.own, roles_), .own = std::move(root.own)});
      root.own.clear();
    }
    const bool has_others =
        !root.children.empty() && root.children.back().kind == BlockKind::kOther;
    if (!result.own.empty())
      root.children.insert(root.children.end() - has_others, std::move(result));
    if (!parameters.own.empty()) root.children.insert(root.children.begin(), std::move(parameters));
    return root;
  }

 private:
  using GetStructure = absl::FunctionRef<const Structure&()>;

  Structure StructureOf(const Instructions& ops) { return {ops, roles_, places_}; }

  int64_t CountShown(InstructionSpan ops) const {
    return absl::c_count_if(ops, [&](Op op) { return roles_.IsShown(op); });
  }

  // Leaving out what only moves parameters about.
  double BytesOf(InstructionSpan ops) const {
    double bytes = 0;
    for (const Op op : ops)
      bytes += roles_.ParameterOf(op) || roles_.HeavyOp(op) ? 0 : costs_.Of(*op).bytes;
    return bytes;
  }

  bool HasWeight(InstructionSpan ops) const {
    return absl::c_any_of(ops, [&](Op op) { return roles_.HeavyOp(op) || roles_.IsBlock(op); });
  }

  double FlopsOf(InstructionSpan ops) const { return tidier_.FlopsOf(ops); }

  bool IsWorthABlock(InstructionSpan ops) const {
    const int64_t computing = absl::c_count_if(
        ops, [&](Op op) { return costs_.Of(*op).flops > 1 && op->opcode() != Opcode::kCall; });
    return HasWeight(ops) || computing >= kMinUnnamed || FlopsOf(ops) > kNotableShare * all_flops_;
  }

  // Fills in the rest of a group that has its `ops`, all of which are in `scope`.
  void Divide(Group& group, ScopeId scope) {
    if (depth_ >= kMaxGroupDepth) {
      for (const Op op : group.ops) Flatten(op, group.own);
      return;
    }
    std::optional<Structure> made;
    const auto structure = [&]() -> const Structure& {
      return made ? *made : made.emplace(StructureOf(group.ops));
    };
    ++depth_;
    if (!DivideInParallel(group, scope, structure) && !DivideByScopes(group, scope) &&
        !DivideIntoLayers(group, scope, structure) && !DivideAroundCalls(group, scope) &&
        !DivideAtHeavyOps(group, scope, structure)) {
      group.own = group.ops;
    }
    --depth_;
    tidier_.Tidy(group);
  }

  void Flatten(Op op, Instructions& into) {
    into.push_back(op);
    if (!roles_.HoldsCallees(op)) return;
    for (const HloComputation* callee : op->callees()) {
      if (!Take(op, callee)) continue;
      for (const Op inside : callee->instructions()) Flatten(inside, into);
    }
  }

  // Whether the callee's instructions are the caller's to hold, and are not held yet.
  bool Take(Op caller, const HloComputation* callee) {
    return scopes_.FirstCaller(*callee) == caller && taken_.insert(callee).second;
  }

  Group Divided(Instructions ops, ScopeId scope) {
    Group group = {.ops = std::move(ops)};
    Divide(group, scope);
    return group;
  }

  Group Repeated(std::string name, bool is_named, Repeats repeats, ScopeId scope) {
    std::vector<Group> groups;
    for (Instructions& ops : repeats) {
      groups.push_back({.is_named = true, .ops = std::move(ops)});
      Divide(groups.back(), scope);
    }
    return tidier_.Repeat(std::move(name), is_named, std::move(groups));
  }

  // A child with a name of our making, unless it is too slight for one.
  void AddUnnamed(Group& parent, Instructions ops, ScopeId scope) {
    if (!IsWorthABlock(ops)) {
      absl::c_copy(ops, std::back_inserter(parent.own));
      return;
    }
    Group& child = parent.children.emplace_back(Divided(std::move(ops), scope));
    if (child.is_named || NameAfterLayer(child, child.ops)) return;
    child.name = NameByOps(child.ops, roles_);
    std::string name = NameByWeights(child.ops, roles_);
    name.empty() ? NameAfterCostliestPart(child) : Rename(child, std::move(name));
  }

  // Says whether the instructions are a well-known layer.
  bool NameAfterLayer(Group& group, InstructionSpan ops) const {
    std::string name = RecogniseLayer(ops, roles_);
    if (name.empty()) return false;
    group.name = std::move(name);
    return group.is_named = true;
  }

  // After the costliest of its parts that are named after their weights.
  void NameAfterCostliestPart(Group& group) const {
    const auto part = std::ranges::max_element(group.children, {}, [&](const Group& each) {
      return std::pair(!each.plain_name.empty(), FlopsOf(each.ops));
    });
    if (part == group.children.end() || part->plain_name.empty()) return;
    group.plain_name =
        std::exchange(group.name, absl::StrCat(absl::StripSuffix(part->name, ", …"), ", …"));
  }

  // A name from weights or a file goes to the outermost group that deserves it, and those inside
  // keep what tells them apart.
  static void Rename(Group& group, std::string name) {
    for (std::vector<Group*> pending = {&group}; !pending.empty();) {
      Group& inside = *pending.back();
      pending.pop_back();
      if (absl::string_view rest = inside.name;
          !inside.plain_name.empty() && absl::ConsumePrefix(&rest, name))
        inside.name = rest.empty() || rest == ", …" ? inside.plain_name
                                                    : std::string(absl::StripPrefix(rest, "_"));
      for (Group& child : inside.children) pending.push_back(&child);
    }
    group.plain_name = std::exchange(group.name, std::move(name));
  }

  Group ForScope(Instructions ops, ScopeId id) {
    const Scope& scope = scopes_[id];
    const bool is_phase = scope.kind == Scope::Kind::kPhase;
    // Where all the work is in one function, that is what repeats.
    absl::flat_hash_set<ScopeId> working;
    for (const Op op : ops) {
      if (roles_.HeavyOp(op)) working.insert(scopes_.AncestorAt(scopes_.Of(*op), scope.depth + 1));
    }
    const bool has_layer =
        working.size() == 1 && !working.contains(id) && scope.kind == Scope::Kind::kName;
    if (!is_phase && !has_layer && !working.empty()) {
      Repeats calls = StructureOf(ops).SplitIntoCalls(scopes_);
      if (!calls.empty()) return Repeated(scope.name, true, std::move(calls), id);
    }
    Group group = {.name = scope.name,
                   .kind = is_phase ? BlockKind::kPhase : BlockKind::kPlain,
                   .is_named = true,
                   .ops = std::move(ops)};
    Divide(group, id);
    return group;
  }

  Group ForCaller(Op caller) {
    const ScopeId scope = scopes_.Of(*caller);
    const bool is_loop = caller->opcode() == Opcode::kWhile;
    Group group = {.name = !is_loop ? std::string(caller->opcode_spelling())
                           : ScansOverWeights(caller, roles_) ? "layer"
                                                              : "loop"};
    if (caller->opcode() == Opcode::kCall) {
      group.name = std::string(Stem(caller->callee()->name()));
      group.is_named = group.name != "closed_call" && group.name != "region";
      if (!group.is_named) group.name = "call";
    }
    Instructions besides = {caller};
    for (const HloComputation* callee : caller->callees()) {
      if (!Take(caller, callee)) continue;
      Instructions ops(callee->instructions().begin(), callee->instructions().end());
      if (caller->opcode() == Opcode::kConditional) {
        Group& branch = group.children.emplace_back(Divided(std::move(ops), scope));
        if (!branch.is_named) branch.name = CalleeRole(caller, callee);
      } else if (callee == MainCallee(caller)) {
        group.ops = std::move(ops);
      } else {
        for (const Op op : ops) Flatten(op, besides);
      }
    }
    if (!group.ops.empty()) Divide(group, scope);
    absl::c_copy(besides, std::back_inserter(group.own));
    tidier_.GatherOthers(group);
    const Instructions body = std::exchange(group.ops, {caller});
    if (is_loop && roles_.TripsOf(caller) != 1) {
      group.kind = BlockKind::kLoop;
      group.loop = caller;
    }
    const bool has_layers =
        absl::c_any_of(group.children, [](const Group& each) { return each.is_named; });
    if (group.is_named || (!has_layers && NameAfterLayer(group, body))) return group;
    std::string name = NameByWeights(group.ops, roles_);
    if (name.empty()) name = NameBySource(body, roles_);
    if (!name.empty()) Rename(group, std::move(name));
    return group;
  }

  // An optimizer's updates. Among name scopes, only where the author has not told them apart.
  bool DivideInParallel(Group& group, ScopeId scope, GetStructure structure) {
    const bool is_update = scopes_[scope].kind == Scope::Kind::kPhase && !HasWeight(group.ops);
    const bool has_scopes =
        absl::c_any_of(group.ops, [&](Op op) { return scopes_.Of(*op) != scope; });
    if (CountShown(group.ops) <= kMaxUndivided || (has_scopes && !is_update)) return false;
    ParallelRepeats found = structure().FindParallelRepeats();
    if (found.repeats.empty()) return false;

    const Instructions& sample = found.repeats[found.repeats.size() / 2];
    const bool updates = absl::c_any_of(sample, IsResult);
    if (!updates && HasWeight(group.ops)) return false;
    std::string name = updates ? "update" : NameByOps(sample, roles_);
    if (HasWeight(found.rest)) {
      Group rest = Divided(std::move(found.rest), scope);
      tidier_.ScatterOthers(rest);
      group.children = std::move(rest.children);
      found.rest = std::move(rest.own);
    }
    if (group.children.empty() && HasWeight(found.rest)) {
      AddUnnamed(group, std::move(found.rest), scope);
    } else {
      group.own = std::move(found.rest);
    }
    absl::c_copy(found.scalars, std::back_inserter(group.own));
    group.children.push_back(Repeated(std::move(name), updates, std::move(found.repeats), scope));
    return true;
  }

  bool DivideByScopes(Group& group, ScopeId scope) {
    std::vector<std::pair<ScopeId, Instructions>> inner;
    absl::flat_hash_map<ScopeId, size_t> numbers;
    for (const Op op : group.ops) {
      const ScopeId id = scopes_.AncestorAt(scopes_.Of(*op), scopes_[scope].depth + 1);
      if (id == scope) continue;
      const auto [number, is_new] = numbers.try_emplace(id, inner.size());
      if (is_new) inner.push_back({id, {}});
      inner[number->second].second.push_back(op);
    }
    const double slight_bytes =
        kSlightBytes * BytesOf(group.ops) / static_cast<double>(group.ops.size());
    for (auto& [id, ops] : inner) {
      const bool is_slight = scopes_[id].kind == Scope::Kind::kFunction
                                 ? CountShown(ops) < kMinFunction || BytesOf(ops) < slight_bytes
                                 : CountShown(ops) == 0;
      if (!is_slight || HasWeight(ops)) group.children.push_back(ForScope(std::move(ops), id));
    }
    return !group.children.empty() && DivideAroundCalls(group, scope);
  }

  // Adds a child for each loop and large call that no child holds, and then what lies between.
  bool DivideAroundCalls(Group& group, ScopeId scope) {
    absl::flat_hash_set<Op> held;
    const auto is_block = [&](Op op) { return roles_.IsBlock(op); };
    for (const Group& child : group.children)
      absl::c_copy_if(child.ops, std::inserter(held, held.end()), is_block);
    for (const Op op : group.ops) {
      if (is_block(op) && !held.contains(op)) group.children.push_back(ForCaller(op));
    }
    if (group.children.empty()) return false;

    size_t held_count = 0;
    for (const Group& child : group.children) held_count += child.ops.size();
    if (held_count == group.ops.size()) return true;

    tidier_.SortByFlow(group.children);
    const Structure structure = StructureOf(group.ops);  // The children's ops are among those.
    std::vector<int32_t> marks(group.ops.size(), -1);
    for (int32_t i = 0; i < group.children.size(); ++i) {
      for (const Op op : group.children[i].ops) marks[places_[ToIndex(op->id())]] = i;
    }
    for (Instructions& ops : structure.Between(marks)) AddUnnamed(group, std::move(ops), scope);
    return true;
  }

  bool DivideIntoLayers(Group& group, ScopeId scope, GetStructure structure) {
    if (CountShown(group.ops) <= kMaxUndivided) return false;
    std::vector<Repeats> parts = structure().FindLayers();
    // A few light ops that happen to repeat must not split up what does the work.
    double in_layers = 0;
    for (const Repeats& part : parts) {
      for (const Instructions& ops : part) in_layers += part.size() > 1 ? FlopsOf(ops) : 0;
    }
    const bool has_blocks = absl::c_any_of(group.ops, [&](Op op) { return roles_.IsBlock(op); });
    if (has_blocks && in_layers < kLeastLayerShare * FlopsOf(group.ops)) return false;
    for (Repeats& part : parts) {
      if (part.size() == 1) {
        AddUnnamed(group, std::move(part.front()), scope);
      } else {
        group.children.push_back(Repeated("layer", false, std::move(part), scope));
      }
    }
    return !parts.empty();
  }

  bool DivideAtHeavyOps(Group& group, ScopeId scope, GetStructure structure) {
    const bool is_repeat = group.is_named && group.name.empty();
    if (!is_repeat && CountShown(group.ops) <= kMaxUndivided) return false;
    if (structure().heavy_count() < 2) return false;
    std::vector<Instructions> parts;
    if (structure().heavy_count() > kMaxUncutHeavy) parts = structure().CutAtResiduals();
    if (parts.size() < 2) parts = structure().CutAtHeavyOps();
    for (Instructions& ops : parts) AddUnnamed(group, std::move(ops), scope);
    return true;
  }

  const ScopeIndex& scopes_;
  const OpRoles& roles_;
  const CostAnalysis& costs_;
  const GroupTidier tidier_;
  absl::flat_hash_set<const HloComputation*> taken_;
  std::vector<int32_t> places_;  // In the latest Structure, by id.
  double all_flops_ = 0;
  int depth_ = 0;
};

}  // namespace

Group GroupInstructions(const HloModule& module, const ScopeIndex& scopes, const OpRoles& roles,
                        const CostAnalysis& costs) {
  if (module.entry() == nullptr) return {.name = module.name()};
  return Grouper(scopes, roles, costs).Entry(*module.entry());
}

}  // namespace hloscope
