#include "core/ir/while_shape/follow/size_solver.h"

#include <algorithm>

#include <absl/algorithm/container.h>
#include <absl/strings/str_format.h>

#include "core/ir/flow/library_relations.h"
#include "core/ir/library/library_call.h"

namespace hloscope::while_shape {
namespace {

constexpr int kMaxRounds = 4;
// To go over so many again costs less than to remember that they are tied.
constexpr size_t kFewDimensions = 8;

Axis AxisOf(const RelationId& id, OpDimension dimension) {
  if (dimension.is_result()) return {id.frame, dimension.ArrayIn(*id.op), dimension.dimension};
  return Axis::OfOperand(id.frame, id.op, dimension.operand, dimension.dimension);
}

// The operand through which a hop back from `array` gets to a shared filler.
HloInstruction::Use UseBehind(const ValuePart& array, const Hop& hop) {
  const Op op = array.instruction;
  if (hop.kind == Hop::Kind::kWithin) {
    const bool is_numbered = op->operand_count() > 1 && !array.index.empty();
    return {op, is_numbered ? static_cast<int32_t>(array.index.back()) : 0};
  }
  return {hop.invocation.caller,
          static_cast<int32_t>(*ArgumentNumber(hop.invocation, op->parameter_number()))};
}

// A reshape's groups become one, since a dimension of size 1 may lie in any of them. Those that
// are one dimension on both sides, but for such, are also equalities.
void MergeGroups(const HloInstruction& op, std::vector<DimensionRelation>& relations) {
  if (relations.empty() || relations[0].kind != DimensionRelation::Kind::kRegrouped) return;
  DimensionRelation all{.kind = relations[0].kind, .role = relations[0].role};
  std::vector<DimensionRelation> merged;
  for (DimensionRelation& group : relations) {
    all.from.insert(all.from.end(), group.from.begin(), group.from.end());
    all.to.insert(all.to.end(), group.to.begin(), group.to.end());
    if (DropOnes(op, group)) {
      merged.push_back({DimensionRelation::Kind::kSame, group.from, group.to, "keeps"});
    }
  }
  merged.push_back(std::move(all));
  relations = std::move(merged);
}

bool IsIndexing(Op op) {
  return op->opcode() == Opcode::kDynamicSlice || op->opcode() == Opcode::kDynamicUpdateSlice ||
         op->opcode() == Opcode::kGather || op->opcode() == Opcode::kScatter;
}

bool MayIndexByIota(const RelationId& id) {
  return id.relation->start_operand && id.relation->extent == 1 &&
         id.op->operand(*id.relation->start_operand)->shape().rank() > 0;
}

}  // namespace

Shape WithSize(const Shape& shape, int64_t dimension, int64_t size) {
  return shape.WithDimension(dimension, size, shape.is_dynamic_dimension(dimension));
}

bool IsSharedFiller(Op value) {
  if (value->uses().size() < 2 || value->is_root()) return false;
  return IsSpreadScalar(value) || (value->literal() != nullptr && value->literal()->IsSplat());
}

Axis Axis::OfOperand(SizeFrame* frame, Op user, int32_t operand, int32_t dimension) {
  const Op value = user->operand(operand);
  if (!IsSharedFiller(value)) return {frame, {value}, dimension};
  return {frame, {value}, dimension, user, operand};
}

CalledValue SizeFrame::Called(Op instruction) const {
  CalledValue value{{instruction}};
  for (const InstructionId id : callers) value.callers.push_back(computation->parent()->Find(id));
  return value;
}

bool SizeSolver::Pending::operator<(const Pending& other) const {
  if (turn != other.turn) return turn < other.turn;
  const RelationId& a = turn == Turn::kBackwards ? other.id : id;
  const RelationId& b = turn == Turn::kBackwards ? id : other.id;
  const auto at = [](const RelationId& each, size_t depth) {
    return depth < each.frame->callers.size() ? each.frame->callers[depth] : each.op->id();
  };
  for (size_t i = 0; i <= std::min(a.frame->callers.size(), b.frame->callers.size()); ++i) {
    if (at(a, i) != at(b, i)) return at(a, i) < at(b, i);
  }
  return std::tie(a.frame->scope, a.relation) < std::tie(b.frame->scope, b.relation);
}

SizeSolver::SizeSolver(Op start, absl::Span<const InstructionId> callers,
                       const Cancellation& cancellation)
    : frames_(start, callers),
      cancellation_(cancellation),
      described_(start->parent()->parent()->instruction_id_limit()) {
  changes_.reserve(2 * described_.size());
}

std::optional<SizeSolver::AxisKey> SizeSolver::KeyOf(const Axis& axis) {
  const ShapeIndex& index = axis.array.index;
  if (index.size() > 1) return std::nullopt;
  const Op op = axis.user != nullptr ? axis.user : axis.array.instruction;
  const auto part = static_cast<int32_t>(index.empty() ? 0 : 1 + index[0]);
  const auto join = [](uint32_t high, uint32_t low) { return uint64_t{high} << 32 | low; };
  return AxisKey(join(axis.frame->scope, ToIndex(op->id())),
                 join(axis.dimension, axis.user != nullptr ? -1 - axis.operand : part));
}

absl::Status SizeSolver::Solve(absl::Span<const SizeChange> requests) {
  Round(requests);
  for (int round = 1; round < kMaxRounds && status_.ok() && PutOffHastyRelations(); ++round) {
    const size_t troubled = suspects_.size();
    Round(requests);
    if (suspects_.size() > troubled) break;
  }
  return status_;
}

void SizeSolver::Round(absl::Span<const SizeChange> requests) {
  changes_.clear();
  numbers_.erase(numbers_.begin(), numbers_.end());  // Unlike clear, this keeps the room.
  nested_numbers_.clear();
  order_.clear();
  tied_.clear();
  splits_.clear();
  outcomes_.clear();
  suspects_.clear();
  constants_.clear();
  extra_trips_.clear();
  for (const SizeChange& request : requests) Set(request);
  absl::c_reverse(unspread_);
  while (status_.ok() && !(unspread_.empty() && pending_.empty())) {
    if (unspread_.empty()) {
      Compute(pending_.extract(pending_.begin()).value());
    } else {
      order_.push_back(unspread_.back());
      unspread_.pop_back();
      const size_t known = unspread_.size();
      Spread(order_.back());
      std::reverse(unspread_.begin() + known, unspread_.end());
    }
    status_.Update(frames_.status());
    status_.Update(cancellation_.Check());
  }
}

bool SizeSolver::PutOffHastyRelations() {
  const size_t before = put_off_.size();
  for (const auto& [troubled, suspect] : suspects_) put_off_.insert(suspect);
  for (const SizeChange& change : changes_) {
    if (!change.cause.guess.empty() && put_off_.contains(change.cause.by))
      failed_.insert(change.axis);
  }
  return put_off_.size() > before;
}

// A dimension keeps the first size that it gets. If another does not agree, the plan finds the op
// or the flow at which the two meet.
void SizeSolver::Set(SizeChange change) {
  const auto number = static_cast<int32_t>(changes_.size());
  const int64_t old_size = change.axis.old_size();
  if (change.size == old_size || old_size == Shape::kUnbounded) return;
  const std::optional<AxisKey> key = KeyOf(change.axis);
  if (!(key ? numbers_.try_emplace(*key, number).second
            : nested_numbers_.try_emplace(change.axis, number).second))
    return;
  changes_.push_back(std::move(change));
  unspread_.push_back(number);
}

void SizeSolver::Spread(int32_t number) {
  const SizeChange change = changes_[number];
  if (change.axis.user != nullptr) return Meet(number, change.axis.user, change.axis.operand);
  SizeFrame& frame = *change.axis.frame;
  const ValuePart& array = change.axis.array;
  const auto follow = [&](const Hop& hop, bool is_backwards) {
    SizeFrame* next = &frame;
    if (hop.kind != Hop::Kind::kWithin) {
      next =
          hop.kind == Hop::Kind::kIntoCallee ? &frames_.Child(frame, hop.invocation) : frame.parent;
    }
    if (hop.part.shape().dimensions() != array.shape().dimensions()) return;  // It is not sound.
    Axis axis{next, hop.part, change.axis.dimension};
    if (is_backwards && IsSharedFiller(hop.part.instruction)) {
      const auto [user, operand] = UseBehind(array, hop);
      axis = Axis::OfOperand(next, user, operand, axis.dimension);
    }
    Set({std::move(axis),
         change.size,
         change.factors,
         {Cause::Kind::kFlow, number, {.op = hop.invocation.caller}}});
  };
  ForEachSource(array, [&](const Hop& hop) { follow(hop, true); }, frame.invocation());
  Meet(number, array.instruction, OpDimension::kResult);
  ForEachDestination(array, [&](const Hop& hop) { follow(hop, false); }, frame.invocation());
  if (!array.index.empty()) return;
  for (const auto& [user, operand] : array.instruction->uses()) Meet(number, user, operand);
}

// Takes a change to the relations that `op` has for it, as that operand or as its result.
void SizeSolver::Meet(int32_t number, Op op, int32_t operand) {
  const std::vector<DimensionRelation>* relations = RelationsOf(op);
  if (relations == nullptr) return;
  const auto change = [&]() -> const SizeChange& { return changes_[number]; };  // Set may move it.
  const auto is_changed = [&](OpDimension each) {
    return each.operand == operand && each.dimension == change().axis.dimension &&
           (!each.is_result() || !op->shape().is_tuple() ||
            each.ArrayIn(*op) == change().axis.array);
  };
  for (const DimensionRelation& relation : *relations) {
    const RelationId id{change().axis.frame, op, &relation};
    const bool is_wide = relation.from.size() + relation.to.size() > kFewDimensions;
    if (is_wide && tied_.contains(id)) continue;
    const bool is_from = absl::c_any_of(relation.from, is_changed);
    if (MayIndexByIota(id) && (is_from || relation.start_operand == operand)) {
      pending_.insert({Turn::kGuess, id});
    }
    if (!is_from && absl::c_none_of(relation.to, is_changed)) continue;
    if (TiesSizes(op, relation)) {
      if (is_wide) tied_.insert(id);
      for (const OpDimensions* side : {&relation.to, &relation.from}) {
        for (const OpDimension each : *side) {
          if (is_changed(each)) continue;
          Set({AxisOf(id, each),
               change().size,
               change().factors,
               {Cause::Kind::kEqual, number, id}});
        }
      }
    } else if (is_from && relation.kind == DimensionRelation::Kind::kIndexed) {
      FollowIndex(number, id);
    } else {
      pending_.insert({put_off_.contains(id) ? Turn::kPutOff
                       : is_from             ? Turn::kForwards
                                             : Turn::kBackwards,
                       id});
    }
  }
}

// A window that spans its array goes on doing so, unless it is the one element of a loop's one
// trip.
bool SizeSolver::TiesSizes(Op op, const DimensionRelation& relation) {
  if (relation.kind != DimensionRelation::Kind::kIndexed) return relation.HasOneSize();
  return !relation.to.empty() && relation.extent == relation.from[0].SizeIn(*op) &&
         (relation.extent != 1 || !relation.start_operand ||
          tracer_.ConstantOf({{op->operand(*relation.start_operand)}}).has_value());
}

// It tells a reshape which of several dimensions of size 1 is not the one that grows.
bool SizeSolver::IsOnePlace(const Axis& axis) {
  const auto is_window_of = [&](Op op, int32_t operand) {
    if (!IsIndexing(op) || RelationsOf(op) == nullptr) return false;
    return absl::c_any_of(*RelationsOf(op), [&](const DimensionRelation& relation) {
      return relation.kind == DimensionRelation::Kind::kIndexed && !TiesSizes(op, relation) &&
             absl::c_linear_search(relation.to, OpDimension{operand, axis.dimension});
    });
  };
  const Op array = axis.array.instruction;
  return axis.old_size() == 1 &&
         (is_window_of(array, OpDimension::kResult) ||
          absl::c_any_of(array->uses(), [&](const HloInstruction::Use& use) {
            return is_window_of(use.user, use.operand_index);
          }));
}

void SizeSolver::FollowIndex(int32_t number, const RelationId& id) {
  const int64_t extra = changes_[number].size - changes_[number].axis.old_size();
  const IndexUses uses =
      TraceIndex(id.frame->Called(id.op), *id.relation, tracer_, searched_indices_);
  for (const ConstantUse& use : uses.constants) {
    constants_.push_back({use, use.value + use.slope * static_cast<double>(extra), number});
  }
  if (!uses.walk) return;
  const CalledValue& loop = uses.walk->loop;
  SizeFrame& frame = FrameOf(loop);
  const auto [known, is_new] =
      extra_trips_.emplace(std::pair(&frame, loop.part.instruction), extra);
  if (is_new) {
    FindWalked(frames_.Child(frame, {loop.part.instruction, 1}), loop, number);
  } else if (known->second != extra) {
    outcomes_[id].obstacle = absl::StrFormat(
        "is one of several that %s takes along a dimension each, and those would get different "
        "lengths. Give them the same one",
        loop.part.instruction->Ref());
  }
}

void SizeSolver::TieToIota(const RelationId& id) {
  constexpr absl::string_view kGuess =
      "Its iota is taken to count all of the dimension that it indexes.";
  const std::optional<CalledValue> iota =
      TraceIndex(id.frame->Called(id.op), *id.relation, tracer_, searched_indices_).iota;
  if (!iota) return;
  const int64_t along = iota->part.instruction->attributes<IotaAttributes>().dimension;
  Axis known = AxisOf(id, id.relation->from[0]);
  Axis other{&FrameOf(*iota), iota->part, static_cast<int32_t>(along)};
  if (ChangeOf(other)) std::swap(known, other);
  if (!ChangeOf(known) || ChangeOf(other)) return;
  outcomes_[id].guess = kGuess;
  Set({other, SizeOf(known), {}, {Cause::Kind::kCounted, *ChangeOf(known), id, kGuess}});
}

// Every other dimension that the loop walks gains as much.
void SizeSolver::FindWalked(SizeFrame& frame, const CalledValue& loop, int32_t number) {
  const int64_t extra = changes_[number].size - changes_[number].axis.old_size();
  for (const Op op : frame.computation->instructions()) {
    for (int32_t k = 0; k < std::ssize(op->callees()) && frames_.status().ok(); ++k) {
      if (ArgumentNumber({op, k}, 0) && HasIndexing(*op->callees()[k])) {
        FindWalked(frames_.Child(frame, {op, k}), loop, number);
      }
    }
    if (!IsIndexing(op) || RelationsOf(op) == nullptr) continue;
    for (const DimensionRelation& relation : *RelationsOf(op)) {
      if (relation.kind != DimensionRelation::Kind::kIndexed || relation.extent != 1) continue;
      const std::optional<Walk> walk =
          TraceIndex(frame.Called(op), relation, tracer_, searched_indices_).walk;
      if (!walk || walk->loop.part != loop.part) continue;
      const Axis axis = AxisOf({&frame, op}, relation.from[0]);
      Set({axis,
           std::max<int64_t>(0, axis.old_size() + extra),
           {},
           {Cause::Kind::kWalk, number, {.op = loop.part.instruction}}});
    }
  }
}

bool SizeSolver::HasIndexing(const HloComputation& computation) {
  if (const auto [known, is_new] = has_indexing_.emplace(&computation, false); !is_new) {
    return known->second;
  }
  const bool has = absl::c_any_of(computation.instructions(), [&](Op op) {
    return IsIndexing(op) || absl::c_any_of(op->callees(), [&](const HloComputation* each) {
             return HasIndexing(*each);
           });
  });
  return has_indexing_[&computation] = has;
}

void SizeSolver::Compute(const Pending& pending) {
  const RelationId& id = pending.id;
  if (MayIndexByIota(id)) {
    TieToIota(id);
    if (id.relation->to.empty() || !ChangeOf(AxisOf(id, id.relation->to[0]))) return;
  }
  const DimensionRelation& relation = *id.relation;
  DimensionRelation::Kind kind = relation.kind;
  absl::InlinedVector<Axis, 6> axes[2];  // From, and to.
  for (const OpDimension each : relation.from) axes[0].push_back(AxisOf(id, each));
  for (const OpDimension each : relation.to) axes[1].push_back(AxisOf(id, each));
  if (kind == DimensionRelation::Kind::kSliced) {
    if (const Instructions pieces = SplitPieces(id.op, relation.position); !pieces.empty()) {
      kind = DimensionRelation::Kind::kJoined;
      splits_.emplace(id.frame, id.op->operand(0), relation.position);
      axes[1] = std::exchange(axes[0], {});
      for (const Op piece : pieces) axes[0].push_back({id.frame, {piece}, relation.position});
    }
  }

  Sizes sizes[2];
  int32_t latest = -1;
  bool has_concluded = false;
  for (const int side : {0, 1}) {
    for (const Axis& axis : axes[side]) {
      Size& size = sizes[side].emplace_back(Size{axis.old_size(), axis.old_size()});
      size.has_failed = !failed_.empty() && failed_.contains(axis);
      size.is_one_place = kind == DimensionRelation::Kind::kRegrouped && IsOnePlace(axis);
      const std::optional<int32_t> number = ChangeOf(axis);
      if (!number) continue;
      size = {size.old_size, changes_[*number].size, true, changes_[*number].factors};
      latest = std::max(latest, *number);
      has_concluded |= changes_[*number].cause.by == id;
    }
  }
  RuleOutcome outcome = ApplySizeRule(kind, *id.op, relation, sizes[0], sizes[1]);
  if (!outcome.guess.empty() && pending.turn < Turn::kGuess) {
    pending_.insert({Turn::kGuess, id});
    return;
  }
  for (const Sizes& side : sizes) {
    for (const Size& size : side) {
      if (!size.changes() || size.is_settled || (0 < size.size && size.size <= kMaxSize)) continue;
      outcome.obstacle =
          absl::StrFormat("would turn a size of %d into %d. Choose a %s size", size.old_size,
                          size.size, size.size > 0 ? "smaller" : "larger");
    }
  }
  for (int side = 0; side < 2 && outcome.obstacle.empty(); ++side) {
    for (size_t i = 0; i < axes[side].size(); ++i) {
      // The results of one window are alike, and a rule gives only the first.
      const Size& size =
          sizes[side][side == 1 && kind == DimensionRelation::Kind::kWindowed ? 0 : i];
      Set({axes[side][i],
           size.size,
           size.factors,
           {Cause::Kind::kComputed, latest, id, outcome.guess}});
    }
  }

  suspects_.erase(id);
  if (!outcome.obstacle.empty() || outcome.needs_other_attributes) {
    while (latest >= 0 && changes_[latest].cause.guess.empty())
      latest = changes_[latest].cause.previous;
    if (has_concluded || latest >= 0)
      suspects_[id] = has_concluded ? id : changes_[latest].cause.by;
  }
  if (outcome.guess.empty() && outcome.obstacle.empty() && !outcomes_.contains(id)) return;
  RuleOutcome& noted = outcomes_[id];
  if (outcome.guess.empty()) outcome.guess = noted.guess;
  noted = std::move(outcome);
}

SizeFrame& SizeSolver::FrameOf(const CalledValue& value) {
  SizeFrame* frame = &frames_.top();
  for (size_t i = 0; i < value.callers.size(); ++i) {
    const Op inside = i + 1 < value.callers.size() ? value.callers[i + 1] : value.part.instruction;
    frame = &frames_.Child(*frame, value.callers[i], inside->parent());
  }
  return *frame;
}

const std::vector<DimensionRelation>* SizeSolver::RelationsOf(Op op) {
  std::optional<const Relations*>& known = described_[ToIndex(op->id())];
  if (known) return *known;
  if (OnlyHandsOn(*op, 0) || IsCallLike(*op) || op->opcode() == Opcode::kWhile ||
      op->HasUnknownParts()) {
    return known.emplace(nullptr);
  }
  // Those of a library call follow from its config too.
  if (op->opcode() == Opcode::kCustomCall) return known.emplace(Describe(op));
  return known.emplace(alike_.FindOrAdd(*op, [&] { return Describe(op); }));
}

const SizeSolver::Relations* SizeSolver::Describe(Op op) {
  if (!IsSound(op)) return nullptr;
  std::optional<Relations> relations =
      IsLibraryCall(*op) ? LibraryRelations(*op) : DimensionRelations(*op);
  if (!relations) return nullptr;
  MergeGroups(*op, *relations);
  return &descriptions_.emplace_back(*std::move(relations));
}

Shape SizeSolver::Resized(const Shape& array, int64_t dimension, int64_t size) {
  const auto [known, is_new] = resized_.try_emplace({array, dimension, size}, array);
  if (is_new) known->second = WithSize(array, dimension, size);
  return known->second;
}

std::optional<int32_t> SizeSolver::ChangeOf(const Axis& axis) const {
  const auto find = [](const auto& numbers, const auto& key) {
    const auto found = numbers.find(key);
    return found == numbers.end() ? std::nullopt : std::optional(found->second);
  };
  const std::optional<AxisKey> key = KeyOf(axis);
  return key ? find(numbers_, *key) : find(nested_numbers_, axis);
}

int64_t SizeSolver::SizeOf(const Axis& axis) const {
  const std::optional<int32_t> number = ChangeOf(axis);
  return number ? changes_[*number].size : axis.old_size();
}

std::optional<int64_t> SizeSolver::ExtraTripsOf(SizeFrame& frame, Op loop) const {
  const auto found = extra_trips_.find(std::pair(&frame, loop));
  return found == extra_trips_.end() ? std::nullopt : std::optional(found->second);
}

const RuleOutcome* SizeSolver::OutcomeOf(SizeFrame& frame, Op op) const {
  const Relations* relations = described_[ToIndex(op->id())].value_or(nullptr);
  if (relations == nullptr) return nullptr;
  const RuleOutcome* guessed = nullptr;
  for (const DimensionRelation& relation : *relations) {
    const auto found = outcomes_.find(RelationId{&frame, op, &relation});
    if (found == outcomes_.end()) continue;
    if (!found->second.obstacle.empty()) return &found->second;
    if (!found->second.guess.empty()) guessed = &found->second;
  }
  return guessed;
}

}  // namespace hloscope::while_shape
