// The part of ModuleReader that reads one instruction.

#include <algorithm>
#include <string>
#include <utility>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_split.h>

#include "core/base/limits.h"
#include "core/base/wording.h"
#include "core/io/shape_limits.h"
#include "core/io/text/module_reader.h"
#include "core/ir/inference/shape_inference.h"

namespace hloscope {
namespace {

// With shapes left out, forty short lines could describe a tuple of 2^40 elements.
constexpr int64_t kMaxInferredElements = int64_t{1} << 24;

// Where its shape is left out, a broadcast's `dimensions` are sizes to put in front.
void PrependBroadcastSizes(InstructionSpec& spec, Dims sizes) {
  const Shape& operand = spec.operands[0]->shape();
  Dims dimensions;
  for (const int64_t size : operand.dimensions()) {
    dimensions.push_back(std::ssize(sizes));
    sizes.push_back(size);
  }
  spec.shape = Shape::Array(operand.element_type(), sizes);
  spec.attributes = DimensionsAttributes{dimensions};
}

}  // namespace

const HloInstruction* ModuleReader::ReadNamedInstruction() {
  in_.set_subject("");
  const absl::string_view name = in_.Name("an instruction or '}'");
  in_.set_subject(name);
  const TextKey key(name);
  scope_->instructions.prefetch(key);
  if (!in_.Take('=')) in_.Expected("'=' after the name");
  std::optional<Shape> shape;
  if (shapes_.AtShape()) shape = shapes_.Read();
  const HloInstruction* instruction =
      ReadOperation(name, std::move(shape), /*has_attributes=*/true);
  in_.set_subject("");
  if (const auto [first, is_new] = scope_->instructions.emplace(key, instruction); !is_new) {
    in_.Fail(name, absl::StrFormat("%%%s is already defined, on line %d", name,
                                   first->second->span().line));
  }
  return scope_->latest = instruction;
}

const HloInstruction* ModuleReader::ReadOperation(absl::string_view name,
                                                  std::optional<Shape> shape, bool has_attributes) {
  const WrittenOpcode written = WrittenOpcode::Of(in_.Word("an opcode"));
  InstructionSpec spec{
      .name = std::string(name), .opcode = written.opcode, .span = in_.SpanOf(written.word)};
  std::optional<Attributes> positional = ReadArguments(written, shape, spec);

  const bool scalar_operand = spec.operands.size() == 1 && spec.operands[0]->shape().is_scalar();
  InstructionTail tail = has_attributes ? attributes_.Read(written, scalar_operand)
                                        : attributes_.ReadNone(written, scalar_operand);
  spec.attributes = std::move(tail.attributes);
  if (spec.opcode == Opcode::kParameter &&
      !spec.attributes.get<ParameterAttributes>().replication.empty()) {
    spec.attributes = ParameterAttributes{positional->get<ParameterAttributes>().number,
                                          spec.attributes.get<ParameterAttributes>().replication};
  } else if (positional) {
    spec.attributes = *std::move(positional);
  }
  spec.callees = std::move(tail.callees);
  spec.annotations = std::move(tail.annotations);
  if (shape) {
    spec.shape = *std::move(shape);
  } else {
    InferResult(written, spec);
  }
  if (scope_->invents_parameters) FitMissingCallee(spec);
  if (written.wrapped) WrapAsync(written, *tail.async_attributes, spec);
  NoteCalls(scope_->computation, spec.callees, written.word);

  const HloInstruction* instruction =
      name.empty()
          ? AddUnnamed(scope_->computation, std::move(spec), absl::StrCat(written.word, ".anon"))
          : module_->AddInstruction(scope_->computation, std::move(spec));
  for (const HloInstruction* predecessor : tail.control_predecessors) {
    module_->Mutable(instruction).AddControlPredecessor(predecessor);
  }
  return instruction;
}

// Reads what is in the parentheses. Gives attributes for the opcodes that have one without a key.
std::optional<Attributes> ModuleReader::ReadArguments(const WrittenOpcode& written,
                                                      const std::optional<Shape>& shape,
                                                      InstructionSpec& spec) {
  if (in_.Peek() != '(') in_.Expected(absl::StrCat("'(' after the opcode ", Quoted(written.word)));
  if (!shape && !(Info(spec.opcode).traits & OpcodeInfo::kInfersShape)) {
    in_.Fail(written.word, absl::StrCat(written.word, " needs its shape written before it"));
  }
  if (spec.opcode == Opcode::kParameter || spec.opcode == Opcode::kConstant) {
    in_.Expect('(');
    Attributes attributes;
    if (spec.opcode == Opcode::kParameter) {
      const ParameterAttributes parameter{in_.Integer()};
      attributes = of_parameters_.try_emplace(parameter.number, parameter).first->second;
    } else {
      attributes = ConstantAttributes{literals_.Read(*shape)};
    }
    in_.Expect(')');
    return attributes;
  }
  spec.operands.reserve(3);
  in_.List('(', ')', [&] { spec.operands.push_back(ReadOperand()); });
  if (spec.opcode == Opcode::kUnknown) return UnknownOpAttributes{std::string(written.word)};
  return std::nullopt;
}

const HloInstruction* ModuleReader::ReadOperand() {
  const char* start = in_.Start();
  std::optional<Shape> shape;
  if (in_.Touching() != '%' && shapes_.AtShape()) {
    shape = shapes_.Read();
    if (scope_->invents_parameters && (in_.Peek() == ',' || in_.Peek() == ')')) {
      return InventParameter("", *shape);
    }
  }
  if (in_.Take("...")) {
    in_.Fail(in_.Since(start), "the operands were shortened for a log, and some are missing",
             {"take the module from a dump (--xla_dump_to) instead"});
  }
  const bool has_percent = in_.Peek() == '%';
  const absl::string_view name = in_.Name("an operand");
  if (!has_percent && in_.Touching() == '(') {
    const Scanner::Nested nested(in_, "instructions");
    in_.MoveTo(name.begin());
    return ReadOperation("", std::move(shape), /*has_attributes=*/false);
  }

  const HloInstruction* operand = scope_->Find(name);
  if (operand == nullptr) {
    if (in_.Touching() == '=')
      in_.Fail(name, "expected ')' after the operands, but found an attribute");
    if (!scope_->invents_parameters) Undefined(name);
    return scope_->instructions[TextKey(name)] = InventParameter(name, shape);
  }
  while (in_.TakeTouching('#')) operand = ReadElementOf(operand, name.begin());
  if (shape && !Compatible(*shape, operand->shape())) {
    in_.Fail(
        in_.Since(start),
        absl::StrFormat("the operand %%%s is written as %s, but it is %s", in_.Since(name.begin()),
                        shape->ToStringWithoutLayout(), operand->shape().ToStringWithoutLayout()));
  }
  return operand;
}

const HloInstruction* ModuleReader::ReadElementOf(const HloInstruction* tuple, const char* start) {
  const int64_t index = in_.Integer();
  if (!tuple->shape().HasSubshape({index})) {
    in_.Fail(in_.Since(start), absl::StrFormat("%s has no element %d",
                                               tuple->shape().ToStringWithoutLayout(), index));
  }
  const HloInstruction*& element = scope_->elements[{tuple, index}];
  if (element == nullptr) {
    element = AddUnnamed(scope_->computation,
                         {.opcode = Opcode::kGetTupleElement,
                          .shape = tuple->shape().element(index),
                          .operands = {tuple},
                          .attributes = TupleIndexAttributes{index},
                          .span = in_.SpanOf(in_.Since(start))},
                         absl::StrCat(index));
  }
  return element;
}

const HloInstruction* ModuleReader::InventParameter(absl::string_view name,
                                                    const std::optional<Shape>& shape) {
  if (!shape) {
    warnings_.push_back({.severity = Severity::kWarning,
                         .span = in_.SpanOf(name),
                         .message = absl::StrCat("the shape of %", name,
                                                 " is not written, so it is taken as opaque[]")});
  }
  InstructionSpec spec{.name = std::string(name),
                       .opcode = Opcode::kParameter,
                       .shape = shape.value_or(Shape::Opaque()),
                       .attributes = ParameterAttributes{scope_->computation->parameter_count()}};
  return name.empty() ? AddUnnamed(scope_->computation, std::move(spec), "parameter")
                      : module_->AddInstruction(scope_->computation, std::move(spec));
}

// Turns X-start into an async-start of a computation that holds X.
void ModuleReader::WrapAsync(const WrittenOpcode& written, Attributes async_attributes,
                             InstructionSpec& spec) {
  if (!spec.shape.HasSubshape({1}) || !spec.shape.element(0).is_tuple()) {
    in_.Fail(written.word, absl::StrCat("the shape of ", written.word,
                                        " must be ((operands...), result, context...)"));
  }
  const HloComputation* computation = AddUnnamedComputation("async_wrapped");
  module_->SetExecutionThread(computation,
                              async_attributes.get<AsyncAttributes>().execution_thread);
  ProgramShape signature{spec.shape.element(0).elements(), spec.shape.element(1)};
  // Operands and the result may come with an update, and then only a callee can tell of them.
  if (written.wrapped == Opcode::kCall || written.wrapped == Opcode::kFusion) {
    for (const HloComputation* callee : spec.callees) {
      for (int64_t i = std::ssize(signature.parameters); i < callee->parameter_count(); ++i) {
        signature.parameters.push_back(callee->parameter(i)->shape());
      }
      if (signature.result == Shape()) signature.result = callee->Signature().result;
    }
  }
  InstructionSpec inner{.opcode = *written.wrapped,
                        .shape = signature.result,
                        .attributes = std::exchange(spec.attributes, std::move(async_attributes)),
                        .callees = std::exchange(spec.callees, {computation}),
                        .span = spec.span};
  for (const Shape& shape : signature.parameters) {
    inner.operands.push_back(
        AddUnnamed(computation,
                   {.opcode = Opcode::kParameter,
                    .shape = shape,
                    .attributes = ParameterAttributes{std::ssize(inner.operands)},
                    .span = spec.span},
                   "async_param"));
  }
  if (spec.annotations != nullptr) {
    // The start keeps the sharding, which is of its shape; unknown attributes go with the op.
    Annotations of_start = *spec.annotations;
    Annotations of_inner = *spec.annotations;
    of_start.unknown.clear();
    of_inner.sharding = nullptr;
    spec.annotations = std::make_shared<const Annotations>(std::move(of_start));
    inner.annotations = std::make_shared<const Annotations>(std::move(of_inner));
  }
  NoteCalls(computation, inner.callees, written.word);
  module_->SetRoot(
      AddUnnamed(computation, std::move(inner), std::string(Spelling(*written.wrapped))));
}

void ModuleReader::InferResult(const WrittenOpcode& written, InstructionSpec& spec) {
  if (!Info(spec.opcode).arity.Allows(std::ssize(spec.operands))) {
    in_.Fail(written.word, absl::StrFormat("%s cannot have %s", written.word,
                                           Count(std::ssize(spec.operands), "operand")));
  }
  if (spec.opcode == Opcode::kBroadcast && spec.operands[0]->shape().is_array()) {
    PrependBroadcastSizes(spec, spec.attributes.get<DimensionsAttributes>().dimensions);
  } else {
    OpShapes op = OpShapes::Of(spec);
    op.declared.reset();
    absl::StatusOr<Shape> inferred = InferShape(op);
    if (!inferred.ok()) {
      std::vector<std::string> lines = absl::StrSplit(inferred.status().message(), '\n');
      in_.Fail(written.word, absl::StrCat(written.word, " ", lines[0]),
               {lines.begin() + 1, lines.end()});
    }
    spec.shape = *std::move(inferred);
  }
  CheckInferredSize(spec.shape, 0, written.word);
}

// Holds a shape that was left out to the limits of one that is written.
void ModuleReader::CheckInferredSize(const Shape& shape, int depth, absl::string_view where) {
  if (shape.is_tuple() && depth == kMaxNesting) {
    in_.Fail(where, absl::StrCat("tuples are nested deeper than the limit of ", kMaxNesting));
  }
  if (++inferred_elements_ > kMaxInferredElements) {
    in_.Fail(where, absl::StrCat("the shapes that are left out are over the limit of ",
                                 Count(kMaxInferredElements, "tuple element")));
  }
  if (const absl::Status status = CheckArrayLimits(shape.element_type(), shape.dimensions());
      !status.ok()) {
    in_.Fail(where, std::string(status.message()));
  }
  for (const Shape& element : shape.elements()) CheckInferredSize(element, depth + 1, where);
}

void ModuleReader::NoteCalls(const HloComputation* caller, const Computations& callees,
                             absl::string_view where) {
  if (callees.empty()) return;
  call_depths_.resize(module_->computation_id_limit());
  int& depth = call_depths_[ToIndex(caller->id())];
  for (const HloComputation* callee : callees) {
    depth = std::max(depth, call_depths_[ToIndex(callee->id())] + 1);
  }
  if (depth > kMaxNesting) {
    in_.Fail(where, absl::StrCat("calls are nested deeper than the limit of ", kMaxNesting));
  }
}

const HloInstruction* ModuleReader::AddUnnamed(const HloComputation* computation,
                                               InstructionSpec spec, std::string base) {
  const HloInstruction* instruction = module_->AddInstruction(computation, std::move(spec));
  unnamed_instructions_.emplace_back(instruction, std::move(base));
  return instruction;
}

}  // namespace hloscope
