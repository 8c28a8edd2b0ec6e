#include "core/eval/pull/puller.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>

#include "core/base/status_macros.h"
#include "core/eval/array_view.h"
#include "core/eval/engine/support.h"
#include "core/eval/kernels/strided.h"
#include "core/eval/pull/combine.h"
#include "core/ir/side_effects.h"

namespace hloscope::eval {
namespace {

// Of indices that are found by indexing. Each level plans all those below it again.
constexpr int kDeepestIndexing = 8;

// Elements of a node that one user wants, and where to tell it which of the node's they are.
struct Request {
  Positions positions;
  bool are_distinct = false;
  std::vector<uint32_t>* slots = nullptr;
};

// Each position once. Requests that are all alike need no slots.
Positions Merged(std::vector<Request> requests, int64_t element_count) {
  const auto is_as_first = [&](const Request& each) {
    return each.are_distinct && (&each == &requests[0] || each.positions == requests[0].positions);
  };
  if (absl::c_all_of(requests, is_as_first)) return std::move(requests[0].positions);
  int64_t count = 0;
  for (const Request& request : requests) count += std::ssize(request.positions);
  Positions merged;
  std::vector<uint32_t> dense(element_count <= 8 * count ? element_count : 0);
  absl::flat_hash_map<int64_t, uint32_t> sparse;
  for (Request& request : requests) {
    request.slots->reserve(request.positions.size());
    for (const int64_t position : request.positions) {
      uint32_t& number = dense.empty() ? sparse[position] : dense[position];
      if (number == 0) {
        merged.push_back(position);
        number = merged.size();
      }
      request.slots->push_back(number - 1);
    }
  }
  return merged;
}

// Whether different elements of the result have different sources in this operand.
bool HasDistinctSources(const FlatModule::Node& node, size_t operand) {
  if (node.dependence == Dependence::kMoves) {
    const Opcode opcode = node.instruction->opcode();
    return opcode != Opcode::kBroadcast && opcode != Opcode::kGather &&
           (opcode != Opcode::kPad || operand == 0);
  }
  if (node.dependence != Dependence::kFolds) return node.dependence != Dependence::kMultiplies;
  return node.instruction->opcode() == Opcode::kReduce && operand < node.operands.size() / 2;
}

// One element of each slab that holds any of the step's.
Positions ChooseSlabs(const FlatModule::Node& node, PullPlan::Step& step) {
  const Dims& sizes = node.shape.dimensions();
  const Shape slab = SlabOf(*node.instruction, node.shape);
  const Dims independent = IndependentDims(*node.instruction, node.shape);
  absl::flat_hash_map<Dims, int64_t> numbers;
  Positions chosen;
  for (const int64_t position : step.positions) {
    Dims index = IndexAt(sizes, position);
    const auto [known, is_new] = numbers.try_emplace(SelectDims(index, independent), chosen.size());
    if (is_new) chosen.push_back(position);
    for (const int64_t d : independent) index[d] = 0;
    step.in_slabs.push_back(known->second * slab.element_count() +
                            PositionOf(index, slab.dimensions()));
  }
  step.slab_count = std::ssize(chosen);
  return chosen;
}

absl::Status CheckRunnableWhole(const HloInstruction& op) {
  HLOSCOPE_RETURN_IF_ERROR(CheckSupported(op));
  const auto is_dynamic = [](const HloInstruction* each) { return each->shape().is_dynamic(); };
  if (is_dynamic(&op) || absl::c_any_of(op.operands(), is_dynamic)) {
    return Refusal(op, "single elements cannot be had of arrays with dynamic sizes");
  }
  if (SideEffects().In(&op)) return Refusal(op, "it has a side effect");
  return absl::OkStatus();
}

}  // namespace

PositionSpan PullPlan::PositionsOf(int32_t node) const {
  const auto found = std::ranges::lower_bound(steps, node, {}, &Step::node);
  return found != steps.end() && found->node == node ? found->positions : PositionSpan();
}

Puller::Puller(const FlatModule& module, Arguments arguments, const EvalOptions& options,
               Observer* observer)
    : module_(module), arguments_(std::move(arguments)), options_(options), observer_(observer) {}

absl::StatusOr<std::vector<Sources>> Puller::SourcesFor(PullPlan::Step& step, PullPlan& plan,
                                                        int64_t limit) {
  const FlatModule::Node& node = module_.nodes[step.node];
  std::vector<Sources> sources(node.operands.size());
  const auto operand_shape = [&](size_t i) -> const Shape& {
    return module_.nodes[node.operands[i]].shape;
  };
  if (node.dependence == Dependence::kElementwise) {
    for (size_t i = 0; i < sources.size(); ++i) {
      sources[i].positions = operand_shape(i).is_scalar() ? Positions{0} : step.positions;
    }
    return sources;
  }
  if (node.dependence == Dependence::kWhole) {
    HLOSCOPE_RETURN_IF_ERROR(CheckRunnableWhole(*node.instruction));
    step.in_slabs = step.positions;
    for (size_t i = 0; i < sources.size(); ++i) {
      if (!operand_shape(i).is_array()) continue;
      if ((limit -= operand_shape(i).element_count()) < 0) {
        return absl::ResourceExhaustedError(node.instruction->Ref() +
                                            " can only be run whole, and is too large for that");
      }
      sources[i].positions.resize(operand_shape(i).element_count());
      std::iota(sources[i].positions.begin(), sources[i].positions.end(), 0);
    }
    return sources;
  }
  const auto read = [&](int64_t operand, PositionSpan positions) -> absl::StatusOr<Literal> {
    plan.is_steered = true;
    if (depth_ >= kDeepestIndexing)
      return Refusal(*node.instruction, "its indices nest too deeply");
    ++depth_;
    absl::StatusOr<PullPlan> inner = PlanFor(node.operands[operand], positions, limit);
    --depth_;
    if (!inner.ok()) return inner.status();
    plan.is_steered_by_floats |=
        inner->is_steered_by_floats ||
        absl::c_any_of(inner->steps, [&](const PullPlan::Step& each) {
          return !IsInteger(ComputeType(module_.nodes[each.node].shape.element_type()));
        });
    plan.size += inner->size;
    limit -= inner->size;
    return Run(*inner);
  };
  if (node.dependence != Dependence::kSlabs) {
    return SourcesOf(*node.instruction, node.shape, step.positions, read, limit);
  }
  return SourcesOf(*node.instruction, node.shape, ChooseSlabs(node, step), read, limit);
}

absl::StatusOr<PullPlan> Puller::PlanFor(int32_t root, PositionSpan positions, int64_t limit) {
  PullPlan plan;
  std::map<int32_t, std::vector<Request>, std::greater<>> waiting;
  if (!positions.empty()) {
    waiting[root].push_back({{positions.begin(), positions.end()}, false, &plan.slots});
  }
  while (!waiting.empty()) {
    HLOSCOPE_RETURN_IF_ERROR(options_.cancellation.Check());
    auto wanted = waiting.extract(waiting.begin());
    const FlatModule::Node& node = module_.nodes[wanted.key()];
    PullPlan::Step step{wanted.key(),
                        Merged(std::move(wanted.mapped()), node.shape.element_count())};
    if (node.dependence == Dependence::kNone) plan.size += std::ssize(step.positions);
    HLOSCOPE_ASSIGN_OR_RETURN(std::vector<Sources> sources,
                              SourcesFor(step, plan, limit - plan.size));
    step.slots.resize(sources.size());
    step.ends.resize(sources.size());
    for (size_t i = 0; i < sources.size(); ++i) {
      step.ends[i] = std::move(sources[i].ends);
      if (sources[i].positions.empty() || Steers(*node.instruction, i)) continue;
      plan.size += std::ssize(sources[i].positions);
      // Moving the step leaves its slots where they are.
      waiting[node.operands[i]].push_back(
          {std::move(sources[i].positions), HasDistinctSources(node, i), &step.slots[i]});
    }
    if (plan.size > limit) return TooManySources();
    plan.steps.push_back(std::move(step));
  }
  std::ranges::reverse(plan.steps);
  if (plan.steps.empty()) plan.steps.push_back({root});
  return plan;
}

absl::StatusOr<Literal> Puller::Generate(const FlatModule::Node& node,
                                         PositionSpan positions) const {
  const HloInstruction& op = *node.instruction;
  if (op.opcode() == Opcode::kParameter)
    return arguments_(op.parameter_number(), node.index, positions);
  if (op.IsElidedConstant()) return Refusal(op, "its value was left out of the file, as {...}");
  if (const Literal* value = op.literal()) {
    for (const int64_t i : node.index) value = &value->elements()[i];
    return Taken(*value, positions);
  }
  const int64_t d = op.attributes<IotaAttributes>().dimension;
  const int64_t stride = RowMajorStrides(node.shape.dimensions())[d];
  Literal counts = Literal::Uninitialized(Shape::Array(ElementType::kS64, {std::ssize(positions)}));
  std::ranges::transform(positions, counts.mutable_data<int64_t>().begin(), [&](int64_t position) {
    return position / stride % node.shape.dimension(d);
  });
  return counts;
}

absl::StatusOr<Literal> Puller::Compute(const PullPlan::Step& step, std::vector<Literal> sources) {
  const FlatModule::Node& node = module_.nodes[step.node];
  if (node.dependence == Dependence::kNone) return Generate(node, step.positions);
  if (observer_ != nullptr && node.dependence == Dependence::kElementwise && !node.only_converts) {
    observer_->Before(*node.instruction, sources);
  }
  const int64_t count = step.slab_count > 0 ? step.slab_count : std::ssize(step.positions);
  Combination combination = {node, count, std::move(sources), step.ends, options_};
  HLOSCOPE_ASSIGN_OR_RETURN(Literal made, Combine(combination));
  met_open_choice_ |= combination.met_open_choice;
  return step.in_slabs.empty() ? std::move(made) : Taken(made, step.in_slabs);
}

absl::StatusOr<Literal> Puller::Run(const PullPlan& plan) {
  const auto nothing = [&](int32_t number) {
    const Shape& shape = module_.nodes[number].shape;
    return shape.is_array() ? Literal::Zeros(Shape::Array(shape.element_type(), {0})) : Literal();
  };
  const int32_t root = plan.steps.back().node;
  if (plan.steps.back().positions.empty()) return nothing(root);
  absl::flat_hash_map<int32_t, Literal> values;
  const CallPath path;
  for (const PullPlan::Step& step : plan.steps) {
    const FlatModule::Node& node = module_.nodes[step.node];
    std::vector<Literal> sources;
    for (size_t i = 0; i < node.operands.size(); ++i) {
      const auto found = values.find(node.operands[i]);
      if (found == values.end() || Steers(*node.instruction, i) ||
          (!step.ends[i].empty() && step.ends[i].back() == 0)) {
        sources.push_back(nothing(node.operands[i]));
      } else {
        sources.push_back(step.slots[i].empty() ? found->second
                                                : Taken(found->second, step.slots[i]));
      }
    }
    HLOSCOPE_ASSIGN_OR_RETURN(Literal value, Compute(step, std::move(sources)));
    HLOSCOPE_RETURN_IF_ERROR(options_.cancellation.Check());
    value = Convert(std::move(value), node.shape.element_type());
    if (observer_ != nullptr &&
        observer_->After({*node.instruction, path, value, 0}) == Observer::Next::kStop) {
      return absl::AbortedError("stopped");
    }
    values[step.node] = std::move(value);
  }
  return Taken(values.at(root), plan.slots);
}

absl::StatusOr<Literal> Puller::Pull(int32_t node, PositionSpan positions) {
  HLOSCOPE_ASSIGN_OR_RETURN(const PullPlan plan, PlanFor(node, positions));
  return Run(plan);
}

}  // namespace hloscope::eval
