#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/string_view.h>

#include "core/io/text/attribute_reader.h"
#include "core/io/text/literal_reader.h"
#include "core/io/text/parser.h"
#include "core/io/text/scanner.h"
#include "core/io/text/shape_reader.h"
#include "core/io/text/text_map.h"
#include "core/io/text/value_reader.h"
#include "core/ir/module.h"

namespace hloscope {

// Reads the structure of a module: computations, instructions, operands and their names.
class ModuleReader final : private NameResolver {
 public:
  ModuleReader(absl::string_view text, int32_t first_line) : in_(text, first_line) {}

  // Throws SyntaxError.
  ParseResult Read() &&;

 private:
  // The computation being read.
  struct Scope {
    // Null if there is none.
    const HloInstruction* Find(absl::string_view name) const {
      if (latest != nullptr && latest->name() == name) return latest;
      const auto found = instructions.find(TextKey(name));
      return found == instructions.end() ? nullptr : found->second;
    }

    const HloComputation* computation = nullptr;
    const HloInstruction* latest = nullptr;  // Of those with a name. Half of all operands are this.
    TextMap<const HloInstruction*> instructions;
    // What `tuple#index` stands for.
    absl::flat_hash_map<std::pair<const HloInstruction*, int64_t>, const HloInstruction*> elements;
    // Whether an operand that is not defined becomes a parameter, as for loose instructions.
    bool invents_parameters = false;
  };

  // module_reader.cc
  bool AtBareInstruction();
  const HloComputation* ReadLooseInstructions();
  const HloComputation* ReadComputations(const std::optional<ComputationLayout>& entry_layout);
  const HloComputation* ReadComputation();
  void ReadBody(const HloComputation* computation);
  const HloComputation* AddUnnamedComputation(std::string base);
  void NameTheUnnamed();
  const HloComputation* ReadCallee() override;
  void FitMissingCallee(const InstructionSpec& call);
  const HloInstruction* ReadControlPredecessor() override;
  const HloComputation* FindComputation(absl::string_view name) const override;
  [[noreturn]] void Undefined(absl::string_view name);

  // instruction_reader.cc
  const HloInstruction* ReadNamedInstruction();
  const HloInstruction* ReadOperation(absl::string_view name, std::optional<Shape> shape,
                                      bool has_attributes);
  std::optional<Attributes> ReadArguments(const WrittenOpcode& written,
                                          const std::optional<Shape>& shape, InstructionSpec& spec);
  const HloInstruction* ReadOperand();
  const HloInstruction* ReadElementOf(const HloInstruction* tuple, const char* start);
  const HloInstruction* InventParameter(absl::string_view name, const std::optional<Shape>& shape);
  void WrapAsync(const WrittenOpcode& written, Attributes async_attributes, InstructionSpec& spec);
  void InferResult(const WrittenOpcode& written, InstructionSpec& spec);
  void CheckInferredSize(const Shape& shape, int depth, absl::string_view where);
  void NoteCalls(const HloComputation* caller, const Computations& callees,
                 absl::string_view where);
  const HloInstruction* AddUnnamed(const HloComputation* computation, InstructionSpec spec,
                                   std::string base);

  Scanner in_;
  ShapeReader shapes_{in_};
  LiteralReader literals_{in_, shapes_};
  ValueReader values_{in_, shapes_, literals_};
  AttributeReader attributes_{in_, values_, *this};

  std::unique_ptr<HloModule> module_ = std::make_unique<HloModule>("");
  std::vector<Diagnostic> warnings_;
  Scope* scope_ = nullptr;
  absl::flat_hash_map<absl::string_view, const HloComputation*> computations_;
  std::vector<int> call_depths_;  // By computation id: the longest chain of calls below it.
  absl::flat_hash_map<int64_t, Attributes> of_parameters_;  // By number, to be shared.
  int64_t inferred_elements_ = 0;
  // What the text gave no name, and the name to start from. They get theirs last, when every name
  // of the text is known.
  std::vector<std::pair<const HloInstruction*, std::string>> unnamed_instructions_;
  std::vector<std::pair<const HloComputation*, std::string>> unnamed_computations_;
};

}  // namespace hloscope
