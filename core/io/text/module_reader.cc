#include "core/io/text/module_reader.h"

#include <algorithm>

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include "core/io/text/header_reader.h"

namespace hloscope {
namespace {

// The root of a computation that loose instructions call. The verifier reports it as unknown.
constexpr char kMissingOpcode[] = "missing-computation";

bool Fits(const ComputationLayout& layout, const HloComputation& computation) {
  return layout.parameters.size() == computation.parameter_count() &&
         Compatible(layout.result.shape(), computation.root()->shape());
}

}  // namespace

ParseResult ModuleReader::Read() && {
  ModuleHeader& header = module_->mutable_header();
  std::optional<ComputationLayout> entry_layout;
  const HloComputation* entry = nullptr;
  if (in_.TakeWord("HloModule")) {
    entry_layout = ReadHeader(in_, shapes_, header);
    entry = ReadComputations(entry_layout);
  } else if (AtBareInstruction()) {
    header.name = "_";
    entry = ReadLooseInstructions();
  } else {
    entry = ReadComputations(std::nullopt);
    header.name = absl::StrCat("module_", entry->name());
  }
  module_->SetEntry(entry);
  if (entry_layout) header.entry_layout = *std::move(entry_layout);
  NameTheUnnamed();
  return {std::move(module_), std::move(warnings_)};
}

bool ModuleReader::AtBareInstruction() {
  if (in_.PeekWord() == "ROOT" || shapes_.AtShape()) return true;
  const char* start = in_.position();
  in_.Name("HloModule, a computation or an instruction");
  const bool is_named = in_.Peek() == '=';
  in_.MoveTo(start);
  return is_named;
}

const HloComputation* ModuleReader::ReadLooseInstructions() {
  Scope scope{.computation = AddUnnamedComputation("_"), .invents_parameters = true};
  scope_ = &scope;
  const HloInstruction* root = nullptr;
  const HloInstruction* last = nullptr;
  do {
    const bool is_root = in_.TakeWord("ROOT");
    last = shapes_.AtShape() ? ReadOperation("", shapes_.Read(), /*has_attributes=*/true)
                             : ReadNamedInstruction();
    if (is_root) root = last;
  } while (!in_.AtEnd());
  module_->SetRoot(root != nullptr ? root : last);
  scope_ = nullptr;
  return scope.computation;
}

const HloComputation* ModuleReader::ReadComputations(
    const std::optional<ComputationLayout>& entry_layout) {
  const HloComputation* entry = nullptr;
  const HloComputation* last = nullptr;
  do {
    const absl::string_view word = in_.PeekWord();
    if (word == "HloModule") {
      in_.Fail(word, "a second module starts here",
               {"to keep several modules in one file, put a line '// -----' between them"});
    }
    const bool is_entry = in_.TakeWord("ENTRY");
    if (is_entry && entry != nullptr) {
      in_.Fail(word, absl::StrCat("the module already has an ENTRY, %", entry->name()));
    }
    last = ReadComputation();
    if (is_entry) entry = last;
  } while (!in_.AtEnd());
  // A dump that was cut between two computations would otherwise pass for a whole module.
  if (entry == nullptr && entry_layout && !Fits(*entry_layout, *last)) {
    in_.Expected("the ENTRY computation that entry_computation_layout describes");
  }
  return entry != nullptr ? entry : last;
}

const HloComputation* ModuleReader::ReadComputation() {
  const absl::string_view name = in_.Name("a computation");
  in_.TakeTouching(':');
  if (computations_.contains(name)) {
    in_.Fail(name, absl::StrCat("there is already a computation named %", name));
  }
  // As in XLA, the parameters of a signature are only read, and its result is checked.
  std::optional<Shape> result;
  absl::string_view result_text;
  if (in_.Peek() == '(') {
    in_.List('(', ')', [&] {
      in_.Name("the name of a parameter");
      in_.Take(':');
      shapes_.Read();
    });
    in_.Expect("->");
    const char* start = in_.Start();
    result = shapes_.Read();
    result_text = in_.Since(start);
  }

  const HloComputation* computation = module_->AddComputation(std::string(name));
  ReadBody(computation);
  const HloInstruction* root = computation->root();
  if (result && !Compatible(*result, root->shape())) {
    in_.Fail(result_text, absl::StrFormat("%%%s is declared to return %s, but its root %s is %s",
                                          name, result->ToStringWithoutLayout(), root->Ref(),
                                          root->shape().ToStringWithoutLayout()));
  }
  if (in_.Take(',')) {
    if (!in_.TakeWord("execution_thread")) in_.Expected("execution_thread");
    in_.Expect('=');
    module_->SetExecutionThread(computation, in_.String());
  }
  computations_.emplace(name, computation);
  return computation;
}

void ModuleReader::ReadBody(const HloComputation* computation) {
  Scope scope{.computation = computation};
  scope.instructions.reserve(7);  // Most computations are small reducers and fusions.
  Scope* outer = std::exchange(scope_, &scope);
  const absl::string_view outer_subject = in_.subject();
  const char* start = in_.Start();
  in_.Expect('{');
  const HloInstruction* root = nullptr;
  const HloInstruction* last = nullptr;
  while (!in_.Take('}')) {
    const char* word = in_.position();
    const bool is_root = in_.TakeWord("ROOT");
    if (is_root && root != nullptr) {
      in_.Fail(in_.Since(word), absl::StrCat("the computation already has a ROOT, ", root->Ref()));
    }
    last = ReadNamedInstruction();
    if (is_root) root = last;
  }
  if (last == nullptr) in_.Fail({start, 1}, "a computation needs at least one instruction");
  module_->SetRoot(root != nullptr ? root : last);
  in_.set_subject(outer_subject);
  scope_ = outer;
}

const HloComputation* ModuleReader::AddUnnamedComputation(std::string base) {
  return unnamed_computations_.emplace_back(module_->AddComputation(""), std::move(base)).first;
}

void ModuleReader::NameTheUnnamed() {
  for (const auto& [computation, base] : unnamed_computations_) {
    module_->RenameComputation(computation, module_->UniqueName(base));
  }
  for (const auto& [instruction, base] : unnamed_instructions_) {
    // An element of a tuple has only its index, and is named after the tuple.
    const bool is_element = IsDigit(base[0]);
    module_->Mutable(instruction)
        .set_name(module_->UniqueName(
            is_element ? absl::StrCat(instruction->operand(0)->name(), "_", base) : base));
  }
  // Those computations were begun after their callers.
  if (!unnamed_computations_.empty()) module_->RestoreOrder();
}

const HloComputation* ModuleReader::ReadCallee() {
  if (in_.Peek() == '{') {
    const Scanner::Nested nested(in_, "computations");
    const HloComputation* computation = AddUnnamedComputation("_");
    ReadBody(computation);
    return computation;
  }
  const absl::string_view name = in_.Name("the name of a computation");
  if (const HloComputation* computation = FindComputation(name)) return computation;
  if (scope_->invents_parameters) {
    const HloComputation* missing = module_->AddComputation(std::string(name));
    AddUnnamed(missing,
               {.attributes = UnknownOpAttributes{kMissingOpcode}, .span = in_.SpanOf(name)},
               "missing");
    computations_.emplace(name, missing);
    return missing;
  }
  in_.Fail(name, absl::StrFormat("no computation named %%%s is defined before this one", name));
}

// So that all that is wrong with a call or a fusion is that its computation is missing.
void ModuleReader::FitMissingCallee(const InstructionSpec& call) {
  if ((call.opcode != Opcode::kCall && call.opcode != Opcode::kFusion) || call.callees.size() != 1)
    return;
  const HloComputation* callee = call.callees[0];
  if (callee->instruction_count() > 1 || callee->root()->opcode_spelling() != kMissingOpcode)
    return;
  Instructions parameters;
  for (const HloInstruction* operand : call.operands) {
    parameters.push_back(AddUnnamed(callee,
                                    {.opcode = Opcode::kParameter,
                                     .shape = operand->shape(),
                                     .attributes = ParameterAttributes{std::ssize(parameters)}},
                                    "parameter"));
  }
  module_->Mutable(callee->root()).set_shape(call.shape);
  module_->Mutable(callee->root()).SetOperands(parameters);
}

const HloInstruction* ModuleReader::ReadControlPredecessor() {
  const absl::string_view name = in_.Name("the name of an instruction");
  if (const HloInstruction* found = scope_->Find(name)) return found;
  if (!scope_->invents_parameters) Undefined(name);
  return scope_->instructions[TextKey(name)] = InventParameter(name, std::nullopt);
}

const HloComputation* ModuleReader::FindComputation(absl::string_view name) const {
  const auto found = computations_.find(name);
  return found == computations_.end() ? nullptr : found->second;
}

void ModuleReader::Undefined(absl::string_view name) {
  std::vector<std::string> notes;
  const auto has_swallowed_it = [&](const HloInstruction* each) {
    return std::ranges::count(each->annotations().unknown, name, &KeyValue::key) > 0;
  };
  const auto& earlier = scope_->computation->instructions();
  if (const auto owner = std::ranges::find_if(earlier, has_swallowed_it); owner != earlier.end()) {
    notes.push_back(absl::StrFormat("it was read as an attribute of %s; remove the comma before it",
                                    (*owner)->Ref()));
  } else if (const HloInstruction* elsewhere = module_->FindInstruction(name)) {
    notes.push_back(
        absl::StrFormat("%%%s has a %%%s, but values enter a computation only as "
                        "parameters",
                        elsewhere->parent()->name(), name));
  } else if (absl::StrContains(in_.Rest(), absl::StrCat(name, " = "))) {
    notes.push_back("an instruction must be defined before it is used");
  }
  in_.Fail(name, absl::StrFormat("%%%s is not defined", name), std::move(notes));
}

}  // namespace hloscope
