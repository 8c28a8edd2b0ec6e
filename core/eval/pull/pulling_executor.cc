#include "core/eval/pull/pulling_executor.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/eval/array_view.h"

namespace hloscope::eval {
namespace {

constexpr int64_t kMostSamples = 512;
// In elements touched by both sides: what random samples may cost, and those at edges.
constexpr int64_t kRandomBudget = 12'000;
constexpr int64_t kEdgeBudget = 200'000;
// The same for a sample of each row, where the output joins single rows, such as those of devices.
constexpr int64_t kRowBudget = 2'000'000;
constexpr int64_t kMostRows = 4096;
// Samples that touch more get four styles of input, and then two.
constexpr int64_t kDear = 100'000;
constexpr int64_t kVeryDear = 1'000'000;
constexpr double kWorkPerElement = 5;

Puller::Arguments SeededElements(const InputMaker& maker, const HloModule& module,
                                 const Input& input) {
  return [&maker, &module, input](int64_t number, const ShapeIndex& index, PositionSpan positions) {
    return maker.ArrayOf(*module.entry()->parameter(number), index, input.seed, input.style)
        .At(positions);
  };
}

void AppendNew(PositionSpan more, Positions& positions) {
  for (const int64_t position : more) {
    if (!absl::c_linear_search(positions, position)) positions.push_back(position);
  }
}

// Whether it computes some of every array that the output is made from.
bool TouchesEverything(const PullPlan& plan, const FlatModule& module) {
  return absl::c_all_of(plan.steps, [&](const PullPlan::Step& step) {
    const FlatModule::Node& node = module.nodes[step.node];
    for (size_t i = 0; i < node.operands.size(); ++i) {
      if (!Steers(*node.instruction, i) && plan.PositionsOf(node.operands[i]).empty()) return false;
    }
    return true;
  });
}

bool Reads(const PullPlan& plan, const FlatModule& module, const ElementOf& element) {
  return absl::c_any_of(plan.steps, [&](const PullPlan::Step& step) {
    return module.nodes[step.node].instruction->id() == element.instruction &&
           absl::c_linear_search(step.positions, element.position);
  });
}

}  // namespace

absl::StatusOr<std::unique_ptr<PullingExecutor>> PullingExecutor::For(
    const HloModule& before, const HloModule& after, std::vector<ElementOf> followed,
    const EvalOptions& options) {
  std::unique_ptr<PullingExecutor> made(new PullingExecutor(before, after, std::move(followed)));
  for (const size_t side : {0, 1}) {
    HLOSCOPE_ASSIGN_OR_RETURN(made->flat_[side], FlatModule::Of(*made->modules_[side]));
  }
  HLOSCOPE_RETURN_IF_ERROR(made->Measure(options));
  return made;
}

// Pulls one sample, to see how many can be afforded.
absl::Status PullingExecutor::Measure(const EvalOptions& options) {
  const InputMaker maker(*modules_[0]);
  const Puller::Arguments arguments = SeededElements(maker, *modules_[0], {});
  HLOSCOPE_ASSIGN_OR_RETURN(first_, ChooseSamples(arguments, options));
  const int64_t each = size() / std::max<int64_t>(std::ssize(first_->positions), 1) + 1;
  count_ = std::clamp<int64_t>(kRandomBudget / each, 3 * each < kDear ? 3 : 1, kMostSamples);
  const HloInstruction* root = modules_[1]->entry()->root();
  if (root->opcode() == Opcode::kConcatenate && root->shape().dimension(0) == root->operand_count())
    rows_ = std::min({root->shape().dimension(0), kRowBudget / each, kMostRows});
  for (const size_t side : {0, 1}) {
    Puller puller(flat_[side], arguments, options);
    takes_edges_ |= !TouchesEverything(first_->plans[side], flat_[side]);
    const int64_t edges = std::ssize(ElementsAtEdges(flat_[side], puller));
    takes_edges_ |= edges > 0 && edges * each <= kEdgeBudget;
  }
  HLOSCOPE_ASSIGN_OR_RETURN(first_, ChooseSamples(arguments, options, first_));
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<const PullingExecutor::Samples>> PullingExecutor::ChooseSamples(
    const Puller::Arguments& arguments, const EvalOptions& options,
    std::shared_ptr<const Samples> known) const {
  const Shape& output = modules_[0]->entry()->root()->shape();
  std::array pullers = {Puller(flat_[0], arguments, options), Puller(flat_[1], arguments, options)};
  auto samples = std::make_shared<Samples>();
  Positions& wanted = samples->positions;
  if (count_ >= output.element_count()) {
    wanted.resize(output.element_count());
    std::iota(wanted.begin(), wanted.end(), 0);
  } else {
    if (!followed_.empty()) wanted = ElementsShowing(flat_[1], followed_, pullers[1]);
    AppendNew({SeededElement(output, 0)}, wanted);
    if (count_ > 1) AppendNew({0, output.element_count() - 1}, wanted);
    for (int64_t i = 3; i < count_; ++i) AppendNew({SeededElement(output, i)}, wanted);
    for (int64_t i = 0; i < rows_; ++i) {
      const int64_t length = output.element_count() / output.dimension(0);
      const int64_t row = i * output.dimension(0) / rows_;
      AppendNew({row * length + SeededElement(output, 2 * (count_ + i)) % length}, wanted);
    }
    for (const size_t side : {0, 1}) {
      if (takes_edges_) AppendNew(ElementsAtEdges(flat_[side], pullers[side]), wanted);
    }
  }
  if (known != nullptr && known->positions == wanted) return known;
  for (const size_t side : {0, 1}) {
    HLOSCOPE_ASSIGN_OR_RETURN(samples->plans[side],
                              pullers[side].PlanFor(flat_[side].outputs[0], wanted));
  }
  return samples;
}

absl::StatusOr<std::shared_ptr<PullingExecutor::Trial>> PullingExecutor::TrialOf(
    const Input& input, const Puller::Arguments& arguments, const EvalOptions& options) const {
  const std::lock_guard lock(mutex_);
  auto trial = std::make_shared<Trial>(Trial{input.Describe(), first_});
  if (latest_ != nullptr && latest_->input == trial->input) return latest_;
  if (first_->plans[0].is_steered || first_->plans[1].is_steered) {
    HLOSCOPE_ASSIGN_OR_RETURN(trial->samples, ChooseSamples(arguments, options));
  }
  positions_[trial->input] = trial->samples->positions;
  has_read_followed_ = has_read_followed_ || absl::c_all_of(followed_, [&](const ElementOf& each) {
                         return Reads(trial->samples->plans[1], flat_[1], each);
                       });
  return latest_ = trial;
}

absl::StatusOr<double> PullingExecutor::EstimateWork(const HloModule& module,
                                                     const EvalOptions& options) const {
  const auto size = static_cast<double>(first_->plans[module.name() == modules_[1]->name()].size);
  if (32 * size > options.max_live_bytes) {
    return absl::ResourceExhaustedError(absl::StrCat("its samples need ", HumanBytes(32 * size),
                                                     ", over the limit of ",
                                                     HumanBytes(options.max_live_bytes)));
  }
  return kWorkPerElement * size;
}

RunResult PullingExecutor::Run(const HloModule& module, const InputSet& inputs, int input,
                               const EvalOptions& options, Observer* observer) const {
  const size_t side = module.name() == modules_[1]->name();
  const Puller::Arguments arguments =
      SeededElements(inputs.maker(), inputs.module(), inputs[input]);
  const auto pull = [&]() -> absl::StatusOr<Literal> {
    HLOSCOPE_ASSIGN_OR_RETURN(const auto trial, TrialOf(inputs[input], arguments, options));
    HLOSCOPE_ASSIGN_OR_RETURN(const FlatModule flat, FlatModule::Of(module));
    const PullPlan& plan = trial->samples->plans[side];
    // Widening adds and removes conversions, and then the plan is not for these nodes.
    const auto is_alike = [](const FlatModule::Node& a, const FlatModule::Node& b) {
      return a.instruction->id() == b.instruction->id() && a.operands == b.operands;
    };
    const bool plan_serves =
        !plan.is_steered_by_floats && absl::c_equal(flat.nodes, flat_[side].nodes, is_alike);
    const auto remembered = [&](int64_t number, const ShapeIndex& index, PositionSpan positions) {
      const std::pair key(positions.data(), positions.size());
      if (const std::lock_guard lock(mutex_); trial->arguments.contains(key))
        return trial->arguments[key];
      Literal made = arguments(number, index, positions);
      const std::lock_guard lock(mutex_);
      return trial->arguments[key] = std::move(made);
    };
    Puller puller(flat, plan_serves ? Puller::Arguments(remembered) : arguments, options, observer);
    absl::StatusOr<Literal> values =
        plan_serves ? puller.Run(plan) : puller.Pull(flat.outputs[0], trial->samples->positions);
    const std::lock_guard lock(mutex_);
    met_open_choice_ |= puller.met_open_choice();
    return values;
  };
  absl::StatusOr<Literal> values = pull();
  if (!values.ok()) return {.status = values.status()};
  return {.outputs = {*std::move(values)}, .work = kWorkPerElement * first_->plans[side].size};
}

Verdict PullingExecutor::Compare(CheckOptions options) const {
  using enum InputStyle;
  options.executor = this;
  options.input_count = 1;
  if (size() > kDear) options.styles = {kOrdinary, kNegative, kTies, kOutOfRange};
  if (size() > kVeryDear) options.styles = {kOrdinary, kNegative};
  Verdict verdict = CheckSameResults(*modules_[0], *modules_[1], options);
  if (!verdict.witness || verdict.witness->element.empty()) return verdict;
  const Positions& positions = positions_.at(verdict.witness->input);
  Dims& element = verdict.witness->element;
  const Dims index =
      IndexAt(modules_[0]->entry()->root()->shape().dimensions(), positions[element[0]]);
  const auto naming = [&](absl::string_view noun, DimSpan at) {
    return Count(std::ssize(positions), noun) + ": at " + IndexText(at);
  };
  absl::StrReplaceAll({{naming("element", element), naming("sampled element", index)}},
                      &verdict.detail);
  element = index;
  return verdict;
}

bool PullingExecutor::met_open_choice() const {
  const std::lock_guard lock(mutex_);
  return met_open_choice_;
}

bool PullingExecutor::has_read_what_it_follows() const {
  const std::lock_guard lock(mutex_);
  return has_read_followed_;
}

}  // namespace hloscope::eval
