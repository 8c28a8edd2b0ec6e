#include "core/check/places/value_graph.h"

#include <algorithm>
#include <optional>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/hash/hash.h>

#include "core/check/signatures.h"
#include "core/ir/flow/value_flow.h"
#include "core/ir/flow/value_tracer.h"

namespace hloscope::places {
namespace {

using Kind = Value::Kind;

// How many more instructions than the modules have may come of walking each call.
constexpr int64_t kMostRepeatedInstructions = 2'000'000;

// Everything about a value but its operands.
struct Operation {
  bool operator==(const Operation& other) const {
    return kind == other.kind && numbers == other.numbers && functions == other.functions &&
           EqualIgnoringLayout(shape, other.shape) &&
           (op == nullptr ? other.op == nullptr : other.op != nullptr && IsSameOp(*other.op));
  }
  bool IsSameOp(const HloInstruction& other) const {
    if (op->opcode() != other.opcode() || op->attributes() != other.attributes()) return false;
    if (!InvolveSameDevices(*op, other, devices)) return false;
    if (!LayoutsMatter(*op) && !LayoutsMatter(other)) return true;
    const auto lie_alike = [](Op a, Op b) { return EqualInMemory(a->shape(), b->shape()); };
    return lie_alike(op, &other) && absl::c_equal(op->operands(), other.operands(), lie_alike) &&
           (op->opcode() == Opcode::kBitcast || op->annotations().SameMeaning(other.annotations()));
  }
  template <typename H>
  friend H AbslHashValue(H state, const Operation& each) {
    if (each.op)
      state = H::combine(std::move(state), each.op->opcode(), each.op->attributes().Hash());
    return H::combine(std::move(state), each.kind, each.shape, each.numbers, each.functions);
  }

  Kind kind;
  Shape shape;
  std::array<int64_t, 2> numbers = {};
  Op op = nullptr;
  ValueIds functions;
  DeviceGrid devices;
};

class GraphBuilder {
 public:
  GraphBuilder(ValueGraph& graph, const Counterpart& same_constant, int64_t budget)
      : graph_(graph), same_constant_(same_constant), budget_(budget) {}

  bool Add(const HloModule& module, Side side) {
    side_ = side;
    ValueGraph::Module& numbered = graph_.modules[ToIndex(side)];
    numbered.module = &module;
    numbered.values_of.resize(module.instruction_id_limit());
    effect_counts_.clear();
    collectives_.emplace(module, graph_.devices);
    const ValueId root = Walk(*module.entry(), Parameters(*module.entry(), Kind::kInput));
    if (budget_ < 0) return false;
    AppendLeaves(root, numbered.results);
    numbered.end = graph_.size();
    numbered.effects = std::exchange(effects_, {});
    return true;
  }

 private:
  int32_t Number(Operation operation) {
    return operations_.try_emplace(std::move(operation), operations_.size()).first->second;
  }

  size_t HashOfOperands(const Value& value) const {
    size_t hash = 0;
    for (const ValueId operand : value.operands) {
      hash =
          value.commutes() ? hash + graph_[operand].hash : absl::HashOf(hash, graph_[operand].hash);
    }
    return hash;
  }

  ValueId Append(Value value) {
    value.hash = absl::HashOf(value.operation, HashOfOperands(value));
    graph_.values.push_back(std::move(value));
    return graph_.size() - 1;
  }

  ValueId Intern(Operation operation, ValueIds operands, Op instruction, int32_t index = 0) {
    Value value{.kind = operation.kind,
                .operands = operands,
                .shape = operation.shape,
                .instruction = instruction,
                .index = index};
    value.operation = Number(std::move(operation));
    if (value.commutes()) absl::c_sort(operands);
    const auto [known, is_new] =
        ids_.try_emplace({value.operation, std::move(operands)}, graph_.size());
    return is_new ? Append(std::move(value)) : known->second;
  }

  ValueId Tuple(const Shape& shape, ValueIds elements, Op instruction) {
    return Intern({Kind::kTuple, shape}, std::move(elements), instruction);
  }

  // A value of `shape`, of the leaves that `leaf` gives for their index and number.
  using LeafMaker = absl::FunctionRef<ValueId(const ShapeIndex&, const Shape&, int32_t)>;
  ValueId Assemble(const Shape& shape, Op instruction, LeafMaker leaf) {
    ShapeIndex index;
    int32_t count = 0;
    return Assemble(shape, instruction, leaf, index, count);
  }
  ValueId Assemble(const Shape& shape, Op instruction, LeafMaker leaf, ShapeIndex& index,
                   int32_t& count) {
    if (!shape.is_tuple()) return leaf(index, shape, count++);
    ValueIds elements;
    for (int64_t i = 0; i < shape.tuple_size(); ++i) {
      index.push_back(i);
      elements.push_back(Assemble(shape.element(i), instruction, leaf, index, count));
      index.pop_back();
    }
    return Tuple(shape, std::move(elements), instruction);
  }

  ValueId At(ValueId value, DimSpan index) const {
    for (const int64_t i : index) value = graph_[value].operands[i];
    return value;
  }

  void AppendLeaves(ValueId value, std::vector<ValueId>& leaves) const {
    if (graph_[value].kind != Kind::kTuple) return leaves.push_back(value);
    for (const ValueId element : graph_[value].operands) AppendLeaves(element, leaves);
  }

  // Where float widths may be mixed, handing a value on can round it.
  ValueId As(const Shape& shape, ValueId value, Op instruction) {
    if (graph_[value].shape.hash() == shape.hash()) return value;
    return Assemble(shape, instruction, [&](const ShapeIndex& index, const Shape& leaf, int32_t) {
      const ValueId part = At(value, index);
      if (graph_[part].shape.element_type() == leaf.element_type()) return part;
      return Intern({Kind::kConvert, leaf}, {part}, instruction);
    });
  }

  ValueIds Parameters(const HloComputation& computation, Kind kind) {
    ValueIds values;
    int64_t count = 0;
    for (const Op parameter : computation.parameters()) {
      const auto input = [&](const ShapeIndex&, const Shape& leaf, int32_t number) {
        const int64_t owner = kind == Kind::kInput ? 0 : parameter->parameter_number();
        return Intern({kind, leaf, {owner, count++}}, {}, parameter, number);
      };
      values.push_back(Assemble(parameter->shape(), parameter, input));
    }
    return values;
  }

  // kNoValue if the budget ran out.
  ValueId Walk(const HloComputation& computation, const ValueIds& arguments) {
    budget_ -= computation.instruction_count();
    std::vector<ValueIds>& values_of = graph_.modules[ToIndex(side_)].values_of;
    for (const Op instruction : computation.instructions()) {
      if (budget_ < 0) return kNoValue;
      ValueIds& values = values_of[ToIndex(instruction->id())];
      if (collectives_->starts.contains(instruction)) {  // Its done stands for it.
        values.push_back(Tuple(Shape::Tuple({}), {}, instruction));
        continue;
      }
      const ValueId value = instruction->opcode() == Opcode::kParameter
                                ? arguments[instruction->parameter_number()]
                                : ValueOf(*instruction, ValuesOf(instruction->operands()));
      if (budget_ < 0) return kNoValue;
      values.push_back(As(instruction->shape(), value, instruction));
    }
    return values_of[ToIndex(computation.root()->id())].back();
  }

  // In the call that is being walked.
  template <typename Ops>
  ValueIds ValuesOf(const Ops& instructions) const {
    ValueIds values;
    for (const Op each : instructions)
      values.push_back(graph_.on(side_).values_of[ToIndex(each->id())].back());
    return values;
  }

  ValueId ValueOf(const HloInstruction& op, const ValueIds& operands) {
    if (op.HasUnknownParts()) return Opaque(op, operands);
    if (op.IsElidedConstant()) return ElidedConstant(op);
    if (PassesValueOn(op)) return operands[0];
    if (IsPlainCall(op)) return Walk(*op.callee(), operands);
    if (const auto site = collectives_->ending_at.find(&op); site != collectives_->ending_at.end())
      return Exchanged(op, site->second);
    if (op.operand_count() == 1 && collectives_->starts.contains(op.operand(0))) {
      const ValueIds started = ValuesOf(op.operand(0)->operands());
      return op.opcode() == Opcode::kSendDone ? started[1]
                                              : Walk(*op.operand(0)->callee(), started);
    }
    switch (op.opcode()) {
      case Opcode::kTuple:
        return Tuple(op.shape(), operands, &op);
      case Opcode::kGetTupleElement:
        return At(operands[0], {op.tuple_index()});
      case Opcode::kWhile:
        return Loop(op, operands[0]);
      case Opcode::kConditional:
        return Choice(op, operands);
      case Opcode::kGetDimensionSize:
        return SizeOf(op, operands);
      case Opcode::kCopyDone:
        return At(operands[0], {0});
      default:
        return Opaque(op, operands);
    }
  }

  ValueId Exchanged(const HloInstruction& end, const ModuleCollectives::Site& site) {
    const ValueIds arrays = ValuesOf(site.arrays);
    const bool reads_all = site.meaning.exchanges_operands();
    const int64_t meaning = meanings_.try_emplace(site.meaning, meanings_.size()).first->second;
    ValueIds reducer;
    if (site.meaning.reduces()) reducer.push_back(Function(*site.start->callee()));
    return Assemble(end.shape(), &end, [&](const ShapeIndex&, const Shape& leaf, int32_t number) {
      if (!leaf.is_array()) return ValuesOf(end.operand(0)->operands())[0];  // A recv's token.
      const int32_t part = reads_all ? number : 0;
      const ValueId id = Intern({Kind::kCollective, leaf, {meaning, part}, nullptr, reducer},
                                reads_all ? arrays : ValueIds{arrays[number]}, site.start, part);
      graph_.collectives.try_emplace(graph_[id].operation, site.meaning);
      return id;
    });
  }

  // A static size does not depend on the array.
  ValueId SizeOf(const HloInstruction& op, const ValueIds& operands) {
    const Shape& array = op.operand(0)->shape();
    if (array.is_dynamic() || graph_[operands[0]].shape.is_dynamic()) return Opaque(op, operands);
    const int64_t size = array.dimension(op.attributes<DimensionAttributes>().dimension);
    return Intern({Kind::kOp, op.shape(), {0, size + 1}, &op}, {}, &op);
  }

  ValueId ElidedConstant(const HloInstruction& constant) {
    const Op original = side_ == Side::kBefore ? &constant
                        : same_constant_       ? same_constant_(&constant)
                                               : nullptr;
    const bool is_known = original != nullptr && original->IsElidedConstant();
    const int64_t id = ToIndex((is_known ? original : &constant)->id());
    return Assemble(constant.shape(), &constant, [&](auto&, const Shape& leaf, int32_t number) {
      return Intern({Kind::kInput, leaf, {-1 - 2 * id - !is_known, number}}, {}, &constant, number);
    });
  }

  // A callee as a whole: its parameters, its result and its side effects.
  ValueId Function(const HloComputation& callee) {
    if (const auto known = functions_.find(&callee); known != functions_.end())
      return known->second;
    std::vector<ValueId> outer_effects = std::exchange(effects_, {});
    ValueIds parts = Parameters(callee, Kind::kArgument);
    parts.push_back(Walk(callee, parts));
    parts.insert(parts.end(), effects_.begin(), effects_.end());
    if (!effects_.empty()) effectful_functions_.push_back(&callee);
    effects_ = std::move(outer_effects);
    if (budget_ < 0) return kNoValue;
    return functions_[&callee] =
               Intern({Kind::kTuple, {}, {1, callee.parameter_count()}}, parts, callee.root());
  }

  ValueId Opaque(const HloInstruction& op, const ValueIds& operands) {
    Operation operation{
        .kind = Kind::kOp, .shape = op.shape(), .op = &op, .devices = graph_.devices};
    bool has_effect = op.HasOwnSideEffect();
    for (const HloComputation* callee : op.callees()) {
      operation.functions.push_back(Function(*callee));
      has_effect |= absl::c_linear_search(effectful_functions_, callee);
    }
    if (has_effect) {  // Each time that it is done, it is another value.
      const size_t inputs = HashOfOperands({.operands = operands, .instruction = &op});
      operation.numbers[0] = ++effect_counts_[{Number(operation), inputs}];
    }
    const ValueId whole = Intern(std::move(operation), operands, &op);
    if (has_effect) effects_.push_back(whole);
    if (!op.shape().is_tuple()) return whole;
    return Assemble(op.shape(), &op, [&](const ShapeIndex& index, const Shape& leaf, int32_t n) {
      if (op.opcode() == Opcode::kCopyStart) {
        if (const auto source = HandedOnFrom({&op, index})) return At(operands[0], source->index);
      }
      return Intern({Kind::kPart, leaf, {n}}, {whole}, &op, n);
    });
  }

  // The side effects from `first` to `end` happen as often as `guard` has a callee of `op` run.
  void Guard(size_t first, size_t end, ValueId guard, const HloInstruction& op, int32_t callee) {
    for (size_t i = first; i < end; ++i) {
      effects_[i] =
          Intern({Kind::kGuarded, Shape::Token(), {callee, op.opcode() == Opcode::kWhile}},
                 {guard, effects_[i]}, &op, callee);
    }
  }

  ValueId Choice(const HloInstruction& op, const ValueIds& operands) {
    ValueIds branches;
    for (int32_t k = 0; k < std::ssize(op.callees()); ++k) {
      const size_t first_effect = effects_.size();
      const ValueId result = Walk(*op.callees()[k], {operands[1 + k]});
      if (budget_ < 0) return kNoValue;
      branches.push_back(As(op.shape(), result, &op));
      Guard(first_effect, effects_.size(), operands[0], op, k);
    }
    return Assemble(op.shape(), &op, [&](const ShapeIndex& index, const Shape& leaf, int32_t) {
      ValueIds choices = {operands[0]};
      for (const ValueId branch : branches) choices.push_back(At(branch, index));
      const bool are_one =
          absl::c_count(absl::MakeSpan(choices).subspan(1), choices[1]) == std::ssize(branches);
      return are_one ? choices[1] : Intern({Kind::kChoice, leaf}, choices, &op);
    });
  }

  // States of one depth of nesting are compared trip for trip, so depth is part of the operation.
  ValueId Loop(const HloInstruction& op, ValueId operand) {
    const ValueId first = As(op.shape(), operand, &op);
    const ValueId loop = Append({.operation = Number({Kind::kOp, {}, {graph_.size()}}),
                                 .operands = {first},
                                 .shape = op.shape(),
                                 .instruction = &op,
                                 .index = depth_});
    const auto slot_value = [&](Kind kind, const Shape& leaf, int32_t number, ValueIds operands) {
      return Append(
          {kind, Number({kind, leaf, {depth_}}), std::move(operands), leaf, &op, number, loop});
    };
    const ValueId state =
        Assemble(op.shape(), &op, [&](const ShapeIndex& index, const Shape& leaf, int32_t number) {
          if (IsWellFormedLoop(op) && tracer_.IsInvariant(op, index)) return At(first, index);
          return slot_value(Kind::kState, leaf, number, {At(first, index)});
        });
    ++depth_;
    const size_t first_effect = effects_.size();
    const ValueId condition = Walk(*op.while_condition(), {state});
    const size_t first_of_body = effects_.size();
    const ValueId result = Walk(*op.while_body(), {state});
    --depth_;
    if (budget_ < 0) return kNoValue;
    Guard(first_effect, first_of_body, condition, op, 0);
    Guard(first_of_body, effects_.size(), condition, op, 1);
    const ValueId next = As(op.shape(), result, &op);
    return Assemble(op.shape(), &op, [&](const ShapeIndex& index, const Shape& leaf, int32_t n) {
      const ValueId slot = At(state, index);
      if (graph_[slot].loop != loop) return slot;
      graph_.values[slot].operands.push_back(At(next, index));
      const ValueId last = slot_value(Kind::kLoopResult, leaf, n, {slot, condition});
      graph_.values[last].hash = absl::HashOf(graph_[last].hash, graph_[At(next, index)].hash);
      return last;
    });
  }

  ValueGraph& graph_;
  const Counterpart& same_constant_;
  int64_t budget_;
  Side side_ = Side::kBefore;
  int32_t depth_ = 0;
  ValueTracer tracer_;
  std::optional<ModuleCollectives> collectives_;
  absl::flat_hash_map<CollectiveMeaning, int64_t> meanings_;
  absl::flat_hash_map<Operation, int32_t> operations_;
  absl::flat_hash_map<std::pair<int32_t, ValueIds>, ValueId> ids_;
  absl::flat_hash_map<const HloComputation*, ValueId> functions_;
  Computations effectful_functions_;
  std::vector<ValueId> effects_;
  absl::flat_hash_map<std::pair<int32_t, size_t>, int64_t> effect_counts_;
};

}  // namespace

// Code that we cannot see may read them.
bool LayoutsMatter(const HloInstruction& op) {
  return op.opcode() == Opcode::kBitcast || op.opcode() == Opcode::kCustomCall ||
         op.HasUnknownParts();
}

absl::StatusOr<ValueGraph> ValueGraph::Of(const HloModule& before, const HloModule& after,
                                          const Counterpart& same_constant) {
  if (!CanStandIn(after.entry()->Signature(), before.entry()->Signature())) {
    return absl::FailedPreconditionError("the modules take or give different shapes");
  }
  if (before.header().replica_count != after.header().replica_count ||
      before.header().num_partitions != after.header().num_partitions) {
    return absl::FailedPreconditionError("the modules run on different numbers of devices");
  }
  ValueGraph graph;
  const std::array named = {NamedDevices(before), NamedDevices(after)};
  graph.devices = {std::max(named[0].replicas, named[1].replicas),
                   std::max(named[0].partitions, named[1].partitions)};
  GraphBuilder builder(
      graph, same_constant,
      before.instruction_count() + after.instruction_count() + kMostRepeatedInstructions);
  if (!builder.Add(before, Side::kBefore) || !builder.Add(after, Side::kAfter)) {
    return absl::ResourceExhaustedError("their calls multiply to millions of instructions");
  }
  return graph;
}

absl::StatusOr<std::vector<ValuePair>> ValueGraph::Outcomes() const {
  const auto& [before, after] = modules;
  std::vector<ValuePair> pairs;
  for (size_t i = 0; i < before.results.size(); ++i) {
    pairs.push_back({before.results[i], after.results[i]});
  }
  // Those that are made alike pair up in any order. The rest go by their operation, in order.
  std::vector<ValueId> left[2] = {before.effects, after.effects};
  for (const bool is_exact : {true, false}) {
    const auto key = [&](ValueId id) { return is_exact ? values[id].hash : values[id].operation; };
    absl::flat_hash_map<size_t, std::vector<ValueId*>> waiting;
    for (auto each = left[0].rbegin(); each != left[0].rend(); ++each) {
      waiting[key(*each)].push_back(&*each);
    }
    for (ValueId& effect : left[1]) {
      std::vector<ValueId*>& alike = waiting[key(effect)];
      if (alike.empty()) continue;
      pairs.push_back({std::exchange(*alike.back(), kNoValue), std::exchange(effect, kNoValue)});
      alike.pop_back();
    }
    for (std::vector<ValueId>& effects : left) std::erase(effects, kNoValue);
  }
  if (left[0].empty() && left[1].empty()) return pairs;
  return absl::FailedPreconditionError("the modules have different side effects");
}

// Each module's loops have states of their own, so what follows a loop has two numbers. A pair is
// taken to be equal while its operands are looked at, which for a state is induction over trips.
bool ValueGraph::AreMadeAlike(std::vector<ValuePair> waiting) const {
  absl::flat_hash_set<ValuePair> seen;
  while (!waiting.empty()) {
    const ValuePair pair = waiting.back();
    waiting.pop_back();
    if (pair.before == pair.after || !seen.insert(pair).second) continue;
    const Value& ours = values[pair.before];
    const Value& theirs = values[pair.after];
    if (ours.operation != theirs.operation || ours.hash != theirs.hash ||
        ours.operands.size() != theirs.operands.size()) {
      return false;
    }
    ValueIds operands = theirs.operands;
    if (ours.commutes() && values[ours.operands[0]].hash != values[operands[0]].hash) {
      std::swap(operands[0], operands[1]);
    }
    for (size_t i = 0; i < operands.size(); ++i) waiting.push_back({ours.operands[i], operands[i]});
  }
  return true;
}

}  // namespace hloscope::places
