#include "core/diff/structural/fingerprints.h"

#include <functional>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include <absl/container/flat_hash_map.h>

#include "core/io/text/value_printer.h"

namespace hloscope {
namespace {

uint64_t HashText(absl::string_view text) {
  return std::hash<std::string_view>()({text.data(), text.size()});
}

// Hashes what an instruction says about itself. Shapes, attributes and annotations are shared among
// many instructions, so each is hashed once.
class OwnHasher {
 public:
  OwnHasher(const HloModule& module, const DiffOptions& options) : options_(options) {
    annotations_.reserve(module.instruction_count() / 4);
  }

  void Hash(const HloInstruction& instruction, Fingerprint& print) {
    const auto [entry, is_new] = annotations_.try_emplace(&instruction.annotations());
    if (is_new) entry->second = {HashMeaning(*entry->first), HashSource(entry->first->metadata)};
    print.operation =
        Combine(static_cast<uint64_t>(instruction.opcode()), HashFields(instruction.attributes()));
    print.own =
        Combine(Combine(print.operation, entry->second.first), HashShape(instruction.shape()));
    print.source = entry->second.second;
  }

 private:
  uint64_t HashShape(const Shape& shape) {
    if (options_.ignore_shapes) return 0;
    const auto [entry, is_new] = shapes_.try_emplace(&shape.dimensions());
    if (is_new) {
      entry->second =
          HashText(options_.ignore_layouts ? shape.ToStringWithoutLayout()
                                           : shape.WithMissingLayoutsFilled().ToString());
    }
    return entry->second;
  }

  uint64_t HashFields(const Attributes& attributes) {
    const auto [entry, is_new] = attributes_.try_emplace(attributes.identity());
    uint64_t& hash = entry->second;
    if (!is_new) return hash;
    for (const Field& field : attributes.Fields()) {
      if (const auto* literal = std::get_if<const std::optional<Literal>*>(&field.value)) {
        hash = Combine(hash, **literal ? (**literal)->Hash() : 0);
      } else {
        hash = Combine(hash, HashText(PrintField(field)));
      }
    }
    return hash;
  }

  static uint64_t HashMeaning(const Annotations& annotations) {
    uint64_t hash = HashText(annotations.backend_config);
    hash = Combine(hash, annotations.sharding ? HashText(PrintSharding(*annotations.sharding)) : 0);
    for (const auto* pairs : {&annotations.frontend_attributes, &annotations.unknown}) {
      for (const auto& [key, value] : *pairs) hash += Combine(HashText(key), HashText(value));
    }
    return hash;
  }

  // Not of the stack frame, whose number means nothing outside its file.
  static uint64_t HashSource(const OpMetadata& metadata) {
    if (metadata.op_name.empty() && metadata.source_file.empty()) return 0;
    return Combine(Combine(HashText(metadata.op_name), HashText(metadata.source_file)),
                   metadata.source_line);
  }

  const DiffOptions& options_;
  absl::flat_hash_map<const Dims*, uint64_t> shapes_;  // By an address within the shared data.
  absl::flat_hash_map<const void*, uint64_t> attributes_;
  absl::flat_hash_map<const Annotations*, std::pair<uint64_t, uint64_t>> annotations_;
};

// Operands count in order, and control edges and users in any order.
template <typename HashOf>
uint64_t WithInputs(uint64_t hash, const HloInstruction& instruction, const HashOf& hash_of) {
  for (const HloInstruction* operand : instruction.operands())
    hash = Combine(hash, hash_of(operand));
  for (const HloInstruction* each : instruction.control_predecessors())
    hash += Combine(1, hash_of(each));
  return hash;
}

template <typename HashOf>
uint64_t WithUsers(uint64_t hash, const HloInstruction& instruction, const HashOf& hash_of) {
  hash = Combine(hash, instruction.is_root());
  for (const auto& [user, index] : instruction.uses()) hash += Combine(hash_of(user), index);
  for (const HloInstruction* each : instruction.control_successors())
    hash += Combine(1, hash_of(each));
  return hash;
}

}  // namespace

Fingerprints::Fingerprints(const HloModule& module, const DiffOptions& options)
    : instructions_(module.instruction_id_limit()), computations_(module.computation_id_limit()) {
  OwnHasher own(module, options);
  std::vector<uint64_t> one_step(module.instruction_id_limit());
  const auto inputs_of = [&](const HloInstruction* each) { return (*this)[each].inputs; };
  for (const HloComputation* computation : module.computations()) {
    uint64_t contents = 0;
    for (const HloInstruction* instruction : computation->instructions()) {
      Fingerprint& print = instructions_[ToIndex(instruction->id())];
      own.Hash(*instruction, print);
      print.label = print.own;
      for (const HloComputation* callee : instruction->callees()) {
        print.label = Combine(print.label, (*this)[callee]);
      }
      print.inputs = WithInputs(print.label, *instruction, inputs_of);
      contents += print.inputs;
    }
    computations_[ToIndex(computation->id())] = Combine(contents, inputs_of(computation->root()));
    HashSurroundings(*computation, one_step);
  }
}

void Fingerprints::HashSurroundings(const HloComputation& computation,
                                    std::vector<uint64_t>& one_step) {
  const auto around = [](const HloInstruction* instruction, const auto& hash_of) {
    return WithUsers(WithInputs(hash_of(instruction), *instruction, hash_of), *instruction,
                     hash_of);
  };
  for (const HloInstruction* instruction : computation.instructions()) {
    one_step[ToIndex(instruction->id())] =
        around(instruction, [&](const HloInstruction* each) { return (*this)[each].label; });
  }
  for (const Op op : std::views::reverse(computation.instructions())) {
    Fingerprint& print = instructions_[ToIndex(op->id())];
    print.nearby = around(op, [&](auto* each) { return one_step[ToIndex(each->id())]; });
    print.users = WithUsers(print.label, *op, [&](auto* each) { return (*this)[each].users; });
  }
}

}  // namespace hloscope
