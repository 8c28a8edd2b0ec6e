#include "core/eval/engine/interpreter.h"

#include <algorithm>
#include <functional>
#include <new>
#include <optional>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "core/base/recycler.h"
#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/eval/engine/device_run.h"
#include "core/eval/engine/dynamic_sizes.h"
#include "core/eval/engine/held_shape.h"
#include "core/eval/engine/slots.h"
#include "core/eval/engine/support.h"
#include "core/eval/kernels/random_bits.h"
#include "core/eval/kernels/strided.h"

namespace hloscope::eval {
namespace {

absl::Status TooMuchWork(double limit) {
  return absl::ResourceExhaustedError(
      absl::StrCat("evaluation takes more than ", HumanNumber(limit), " operations"));
}

absl::Status TooManyTrips(const HloInstruction& loop, int64_t limit) {
  return absl::OutOfRangeError(
      absl::StrCat(loop.Ref(), " has not ended after the limit of ", Count(limit, "trip")));
}

// Gives a value the declared types and layouts. Kernels return whichever type they computed in, and
// a scheduled module may mix float widths. It gives nothing if the dimensions do not agree.
std::optional<Literal> Conformed(Literal value, const Shape& declared) {
  if (declared.is_tuple() && value.shape().is_tuple()) {
    std::vector<Literal> elements = std::move(value).TakeElements();
    if (std::ssize(elements) != declared.tuple_size()) return std::nullopt;
    for (size_t i = 0; i < elements.size(); ++i) {
      std::optional<Literal> element = Conformed(std::move(elements[i]), declared.element(i));
      if (!element) return std::nullopt;
      elements[i] = *std::move(element);
    }
    return Literal::Tuple(std::move(elements));
  }
  if (!declared.is_array() || !value.shape().is_array()) {
    return Compatible(declared, value.shape()) ? std::optional(std::move(value)) : std::nullopt;
  }
  if (declared.dimensions() != value.shape().dimensions()) {
    return IsLeftOut(value.shape()) ? std::optional(Literal::Zeros(declared)) : std::nullopt;
  }
  if (!IsPadded(value)) return Convert(std::move(value), declared.element_type()).ViewAs(declared);
  const Dims sizes = RealSizes(value);
  return WithRealSizes(Convert(std::move(value), declared.element_type()).ViewAs(declared), sizes);
}

absl::StatusOr<Literal> ConformedTo(const HloInstruction& instruction, const Shape& shape,
                                    Literal value) {
  const Shape made = value.shape();
  std::optional<Literal> conformed = Conformed(std::move(value), shape);
  if (conformed) return *std::move(conformed);
  return Refusal(instruction, absl::StrCat("it gives ", made.ToStringWithoutLayout(), ", not ",
                                           shape.ToStringWithoutLayout()));
}

absl::Status CheckArguments(InstructionSpan takers, absl::Span<const Literal> values) {
  if (takers.size() != values.size()) {
    return Invalid("expected %s, but got %d", Count(takers.size(), "argument"), values.size());
  }
  for (size_t i = 0; i < values.size(); ++i) {
    if (!Compatible(takers[i]->shape(), values[i].shape())) {
      return Invalid("%s is %s, but its value is %s", takers[i]->Ref(),
                     takers[i]->shape().ToStringWithoutLayout(),
                     values[i].shape().ToStringWithoutLayout());
    }
  }
  return absl::OkStatus();
}

// The estimate leaves out the kernels' scratch space, and the machine may have less than the limit.
template <typename Work>
absl::StatusOr<std::vector<Literal>> WhileMemoryLasts(const HloInstruction& root,
                                                      const Work& work) {
  try {
    HLOSCOPE_ASSIGN_OR_RETURN(std::vector<Literal> results, work());
    for (Literal& result : results) {
      HLOSCOPE_ASSIGN_OR_RETURN(result,
                                ConformedTo(root, WithoutBuffers(root.shape()), std::move(result)));
    }
    return results;
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("evaluation ran out of memory");
  }
}

absl::StatusOr<std::vector<Literal>> AsOnlyResult(absl::StatusOr<Literal> result) {
  HLOSCOPE_RETURN_IF_ERROR(result.status());
  std::vector<Literal> results;
  results.push_back(*std::move(result));
  return results;
}

}  // namespace

Interpreter::Interpreter(const EvalOptions& options, Observer* observer)
    : options_(options),
      observer_(observer),
      planner_({.has_stand_ins = options.stand_in != nullptr,
                .keeps_every_value = observer != nullptr,
                .interpret = std::bind_front(&Interpreter::CallOnScalars, this)}) {}

absl::Status Interpreter::CheckLimits(const Plan& plan) const {
  if (plan.peak_bytes > static_cast<double>(options_.max_live_bytes)) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "evaluation needs ", HumanBytes(plan.peak_bytes), " of live values at ",
        plan.at_peak->Ref(), ", over the limit of ", HumanBytes(options_.max_live_bytes)));
  }
  return plan.work > options_.max_work ? TooMuchWork(options_.max_work) : absl::OkStatus();
}

absl::StatusOr<const Plan*> Interpreter::Prepare(const HloModule& module) {
  if (options_.device < 0 || options_.device >= DeviceCount(module)) {
    return Invalid("there is no device %d: the module runs on %s", options_.device,
                   Count(DeviceCount(module), "device"));
  }
  HLOSCOPE_ASSIGN_OR_RETURN(const Plan* plan, planner_.PlanFor(module));
  HLOSCOPE_RETURN_IF_ERROR(CheckLimits(*plan));
  return plan;
}

absl::StatusOr<Literal> Interpreter::Run(const HloModule& module, std::vector<Literal> arguments) {
  HLOSCOPE_ASSIGN_OR_RETURN(std::vector<Literal> results,
                            RunOnEachDevice(module, std::move(arguments)));
  return std::move(results[results.size() == 1 ? 0 : options_.device]);
}

absl::StatusOr<std::vector<Literal>> Interpreter::RunOnEachDevice(const HloModule& module,
                                                                  std::vector<Literal> arguments) {
  HLOSCOPE_ASSIGN_OR_RETURN(const Plan* plan, Prepare(module));
  HLOSCOPE_RETURN_IF_ERROR(CheckArguments(module.entry()->parameters(), arguments));
  device_ = options_.device;
  return WhileMemoryLasts(*module.entry()->root(), [&] {
    if (plan->involves_devices) return DeviceRun(*this, module).Run(*plan, std::move(arguments));
    return AsOnlyResult(RunPlan(*plan, absl::MakeSpan(arguments)));
  });
}

absl::StatusOr<Literal> Interpreter::Run(const HloInstruction& instruction,
                                         std::vector<Literal> operands) {
  if (instruction.opcode() == Opcode::kParameter) {
    return Refusal(instruction, "a parameter has no value of its own");
  }
  HLOSCOPE_ASSIGN_OR_RETURN(const Plan plan, planner_.PlanFor(instruction));
  HLOSCOPE_RETURN_IF_ERROR(CheckLimits(plan));
  HLOSCOPE_RETURN_IF_ERROR(CheckArguments(instruction.operands(), operands));
  if (instruction.opcode() == Opcode::kGetTupleElement) {
    operands[0] = Literal(operands[0].elements()[instruction.tuple_index()]);
  }
  HLOSCOPE_ASSIGN_OR_RETURN(
      std::vector<Literal> results, WhileMemoryLasts(instruction, [&] {
        if (!plan.involves_devices)
          return AsOnlyResult(RunStep(plan.steps[0], absl::MakeSpan(operands)));
        return DeviceRun(*this, *instruction.parent()->parent()).Run(plan, std::move(operands));
      }));
  return std::move(results[0]);
}

absl::StatusOr<Literal> Interpreter::RunPlan(const Plan& plan, absl::Span<Literal> arguments) {
  Slots slots(plan);
  Operands operands;
  for (size_t slot = 0; slot < plan.steps.size(); ++slot) {
    const Step& step = plan.steps[slot];
    if (observer_ == nullptr && slots.PassOn(slot, arguments)) {
      work_done_ += step.work;
      continue;
    }
    slots.TakeOperands(step, arguments, operands);
    absl::StatusOr<Literal> value = RunStep(step, absl::MakeSpan(operands));
    if (!value.ok()) {
      NoteFailure(*step.instruction);
      return value;
    }
    operands.clear();
    slots.Store(slot, *std::move(value));
  }
  // The last steps may have been passed on, and a loop may have no others.
  if (work_done_ > options_.max_work) return TooMuchWork(options_.max_work);
  HLOSCOPE_RETURN_IF_ERROR(options_.cancellation.Check());
  return slots.TakeResult();
}

absl::StatusOr<Literal> Interpreter::RunStep(const Step& step, absl::Span<Literal> operands) {
  HLOSCOPE_RETURN_IF_ERROR(BeginStep(step, operands));
  if (observer_ != nullptr) observer_->Before(*step.instruction, operands);
  absl::StatusOr<Literal> value = Dispatch(step, operands);
  EndStep(step, value);
  return value;
}

absl::Status Interpreter::BeginStep(const Step& step, absl::Span<Literal> operands) {
  work_done_ += step.work;
  if (work_done_ > options_.max_work) return TooMuchWork(options_.max_work);
  for (size_t i = 0; step.fills_scratch && i < operands.size(); ++i) {
    const HloInstruction& operand = *step.instruction->operand(i);
    HLOSCOPE_ASSIGN_OR_RETURN(
        operands[i], ConformedTo(operand, WithoutBuffers(operand.shape()), std::move(operands[i])));
  }
  return absl::OkStatus();
}

void Interpreter::EndStep(const Step& step, absl::StatusOr<Literal>& value) {
  const HloInstruction& instruction = *step.instruction;
  if (options_.cancellation.cancelled()) value = options_.cancellation.Check();
  if (!scalar_error_.ok()) value = scalar_error_;
  if (value.ok() && value->shape().hash() != step.shape.hash()) {
    value = ConformedTo(instruction, step.shape, *std::move(value));
  }
  if (value.ok() && observer_ != nullptr &&
      observer_->After({instruction, path_, *value, last_trips_, device_}) ==
          Observer::Next::kStop) {
    value = absl::AbortedError("stopped");
  }
}

void Interpreter::NoteFailure(const HloInstruction& instruction) {
  if (failed_at_ == nullptr) failed_at_ = &instruction;
}

absl::Status Interpreter::CountTrips(const HloInstruction& loop, int64_t trips, bool goes_on) {
  if (goes_on)
    return trips < options_.max_loop_trips ? absl::OkStatus() : TooManyTrips(loop, trips);
  last_trips_ = trips;
  most_trips_ = std::max(most_trips_, trips);
  return absl::OkStatus();
}

absl::StatusOr<Literal> Interpreter::Dispatch(const Step& step, absl::Span<Literal> operands) {
  const HloInstruction& instruction = *step.instruction;
  const Op op = {instruction, step.shape, operands, step.functions, options_.cancellation};
  if (step.kernel != nullptr || step.program) {
    const auto kernel = [&](const Op& given) {
      if (!step.program) return step.kernel(given);
      return step.kernel == Reduce ? ReducePairwise(given, &*step.program)
                                   : Elementwise(given, *step.program);
    };
    if (absl::c_none_of(operands, IsPadded) || PassesValuesOn(step.kernel)) return kernel(op);
    return RunOnRealSizes(op, kernel);
  }
  switch (instruction.opcode()) {
    case Opcode::kParameter:
      return std::move(operands[0]);
    case Opcode::kConstant:
      return Constant(instruction);
    case Opcode::kCall:
    case Opcode::kFusion:
      return Call(step, 0, operands);
    case Opcode::kWhile:
      return While(step, std::move(operands[0]));
    case Opcode::kConditional:
      return Conditional(step, operands);
    case Opcode::kScan:
      return Scan(step, operands);
    case Opcode::kAsyncStart:
      return AsyncStart(step, operands);
    case Opcode::kRng:
      return Draw(op);
    case Opcode::kRngGetAndUpdateState:
      return AdvanceRandomState(op);
    case Opcode::kCustomCall:
      return step.callees.empty() ? RunSizeOp(op) : CallLibrary(step, operands);
    case Opcode::kGetDimensionSize:
    case Opcode::kSetDimensionSize:
    case Opcode::kDynamicReshape:
      return RunSizeOp(op);
    default:
      return Refusal(instruction, absl::StrCat(instruction.opcode_spelling(), " has no kernel"));
  }
}

absl::StatusOr<Literal> Interpreter::Call(const Step& step, size_t callee,
                                          absl::Span<Literal> arguments, int64_t iteration) {
  path_.push_back({step.instruction->id(), iteration});
  absl::StatusOr<Literal> result = RunPlan(*step.callees[callee], arguments);
  path_.pop_back();
  return result;
}

// To an observer it is one op, as it is in the module.
absl::StatusOr<Literal> Interpreter::CallLibrary(const Step& step, absl::Span<Literal> operands) {
  Observer* const observer = std::exchange(observer_, nullptr);
  absl::StatusOr<Literal> result = RunPlan(*step.callees[0], operands);
  observer_ = observer;
  failed_at_ = nullptr;
  if (!result.ok() || result->shape().tuple_size() == step.shape.tuple_size()) return result;
  std::vector<Literal> results = (*std::move(result)).TakeElements();
  results.push_back(Literal::Zeros(step.shape.elements().back()));
  return Literal::Tuple(std::move(results));
}

std::optional<Literal> Interpreter::CallOnScalars(const Plan& plan,
                                                  std::vector<Literal> arguments) {
  if (!scalar_error_.ok()) return std::nullopt;
  Observer* const observer = std::exchange(observer_, nullptr);
  absl::StatusOr<Literal> result = RunPlan(plan, absl::MakeSpan(arguments));
  observer_ = observer;
  if (result.ok()) return *std::move(result);
  scalar_error_ = result.status();
  return std::nullopt;
}

absl::StatusOr<Literal> Interpreter::Constant(const HloInstruction& constant) {
  if (constant.literal() != nullptr) return *constant.literal();
  if (!stand_ins_.contains(&constant)) {
    HLOSCOPE_ASSIGN_OR_RETURN(Literal value, options_.stand_in(constant));
    stand_ins_.emplace(&constant, std::move(value));
  }
  return stand_ins_.at(&constant);
}

absl::StatusOr<Literal> Interpreter::While(const Step& step, Literal state) {
  const Recycler recycler;
  for (int64_t trip = 0;; ++trip) {
    Literal shown = Share(state);
    HLOSCOPE_ASSIGN_OR_RETURN(const Literal goes_on, Call(step, 0, {&shown, 1}, trip));
    HLOSCOPE_RETURN_IF_ERROR(CountTrips(*step.instruction, trip, goes_on.GetBits(0) != 0));
    if (goes_on.GetBits(0) == 0) return state;
    HLOSCOPE_ASSIGN_OR_RETURN(state, Call(step, 1, {&state, 1}, trip));
  }
}

absl::StatusOr<Literal> Interpreter::Conditional(const Step& step, absl::Span<Literal> operands) {
  const size_t branch = ChosenBranch(step, operands[0]);
  Literal argument = std::move(operands[1 + branch]);
  // The other branches' operands may share its arrays.
  for (Literal& other : operands) Discard(std::exchange(other, Literal()));
  return Call(step, branch, {&argument, 1});
}

// The operands are inputs and then carries; the results are outputs and then carries.
absl::StatusOr<Literal> Interpreter::Scan(const Step& step, absl::Span<Literal> operands) {
  const HloInstruction& instruction = *step.instruction;
  const auto& scan = instruction.attributes<ScanAttributes>();
  const Shape& shape = instruction.shape();
  const size_t input_count = operands.size() - scan.num_carries;
  const size_t output_count = (shape.is_tuple() ? shape.tuple_size() : 1) - scan.num_carries;
  if (input_count == 0 || absl::c_any_of(operands.first(input_count), IsPadded)) {
    return Refusal(instruction, "a scan needs inputs of a static length");
  }
  const int64_t length = operands[0].shape().dimension(scan.dimension);
  // The part of an array that one step reads or writes.
  const auto layer = [&](const Literal& array, int64_t position) {
    const Dims others = OtherDims(array.shape().rank(), {scan.dimension});
    const Dims strides = RowMajorStrides(array.shape().dimensions());
    return std::pair(View{position * strides[scan.dimension], SelectDims(strides, others)},
                     SelectDims(array.shape().dimensions(), others));
  };

  std::vector<Literal> results;
  for (size_t i = 0; i < output_count; ++i) {
    results.push_back(Literal::Zeros(shape.is_tuple() ? shape.element(i) : shape));
  }
  std::vector<Literal> arguments(operands.begin(), operands.end());
  const Recycler recycler;
  for (int64_t trip = 0; trip < length; ++trip) {
    if (trip >= options_.max_loop_trips) return TooManyTrips(instruction, trip);
    const int64_t position = scan.is_reverse ? length - 1 - trip : trip;
    for (size_t i = 0; i < input_count; ++i) {
      const auto [view, sizes] = layer(operands[i], position);
      arguments[i] = ReadBox(operands[i], view, sizes);
    }
    HLOSCOPE_ASSIGN_OR_RETURN(Literal made, Call(step, 0, absl::MakeSpan(arguments), trip));
    const absl::Span<const Literal> parts =
        made.shape().is_tuple() ? made.elements() : absl::MakeConstSpan(&made, 1);
    for (size_t i = 0; i < output_count; ++i) {
      const auto [view, sizes] = layer(results[i], position);
      CopyBox(sizes, Convert(parts[i], results[i].element_type()), View::RowMajor(sizes),
              results[i], view);
    }
    std::ranges::transform(parts.subspan(output_count), arguments.begin() + input_count, Share);
    Discard(std::move(made));
  }
  results.insert(results.end(), arguments.begin() + input_count, arguments.end());
  last_trips_ = length;
  return Bundle(shape, std::move(results));
}

// Does the work at once.
absl::StatusOr<Literal> Interpreter::AsyncStart(const Step& step, absl::Span<Literal> operands) {
  Literal kept = Literal::Tuple({operands.begin(), operands.end()});
  HLOSCOPE_ASSIGN_OR_RETURN(Literal result, Call(step, 0, operands));
  return AsyncState(step.shape, std::move(kept), std::move(result));
}

// A draw depends on how many like it came before, and not on names, ids or unlike draws, so that a
// module draws the same after a pass has inlined, unrolled or reordered it.
Literal Interpreter::Draw(const Op& op) {
  const uint64_t kind = RandomBits(op.shape.element_count(),
                                   static_cast<int>(op.attributes<RngAttributes>().distribution));
  return Rng(op, RandomBits(RandomBits(options_.seed, kind), draw_counts_[kind]++));
}

Literal Interpreter::AdvanceRandomState(const Op& op) {
  Literal state = Literal::Zeros(op.shape);
  for (int64_t i = 0; op.shape.is_array() && i < state.element_count(); ++i) {
    state.SetInteger(i, RandomBits(options_.seed, i) + (i == 0 ? random_state_ : 0));
  }
  random_state_ += op.attributes<RngStateAttributes>().delta;
  return state;
}

size_t ChosenBranch(const Step& conditional, const Literal& selector) {
  const int64_t choice = selector.GetInteger(0);
  if (selector.element_type() == ElementType::kPred) return 1 - choice;
  return std::min<uint64_t>(choice, conditional.callees.size() - 1);
}

Literal AsyncState(const Shape& shape, Literal operands, Literal result) {
  std::vector<Literal> state;
  state.push_back(std::move(operands));
  state.push_back(std::move(result));
  for (int64_t i = 2; i < shape.tuple_size(); ++i)
    state.push_back(Literal::Zeros(shape.element(i)));
  return Literal::Tuple(std::move(state));
}

}  // namespace hloscope::eval
