#include "core/ir/verifier/verifier.h"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <utility>

#include <absl/container/flat_hash_set.h>

#include "core/base/limits.h"
#include "core/base/parallel.h"
#include "core/base/status_macros.h"
#include "core/ir/verifier/problem_list.h"
#include "core/ir/verifier/rules.h"

namespace hloscope {
namespace {

using verifier::ProblemList;

// By computation id: fusion bodies, and the reducers and other computations that they call.
std::vector<bool> FindFusedComputations(const HloModule& module,
                                        const Computations& callees_first) {
  std::vector<bool> in_fusion(module.computation_id_limit());
  for (const HloComputation* each : std::views::reverse(callees_first)) {
    in_fusion[ToIndex(each->id())] =
        std::ranges::any_of(each->callers(), [&](const HloInstruction* caller) {
          return caller->opcode() == Opcode::kFusion || in_fusion[ToIndex(caller->parent()->id())];
        });
  }
  return in_fusion;
}

std::vector<Diagnostic> CheckEachInstruction(const HloModule& module,
                                             const Computations& callees_first) {
  const std::vector<bool> in_fusion = FindFusedComputations(module, callees_first);
  ProblemList problems;
  verifier::CheckedShapes checked_shapes;
  bool has_buffers = false;
  for (const HloComputation* computation : callees_first) {
    const bool mixed = module.header().is_scheduled || in_fusion[ToIndex(computation->id())];
    for (const HloInstruction* instruction : computation->instructions()) {
      CheckInstruction(*instruction, mixed, checked_shapes, problems);
      has_buffers = has_buffers || verifier::MakesBuffer(*instruction);
    }
  }
  if (!has_buffers) return std::move(problems).Take();
  for (const HloComputation* computation : callees_first) {
    for (const HloInstruction* instruction : computation->instructions()) {
      problems.Check(*instruction, verifier::CheckBuffers(*instruction));
    }
  }
  return std::move(problems).Take();
}

// Checks how instructions and computations hang together.
class StructureVerifier {
 public:
  explicit StructureVerifier(const HloModule& module)
      : module_(module),
        positions_(module.instruction_id_limit(), kUnplaced),
        depths_(module.computation_id_limit(), kUnplaced) {}

  std::vector<Diagnostic> Run(const Computations& callees_first) {
    absl::flat_hash_set<absl::string_view> names;
    names.reserve(callees_first.size());
    for (const HloComputation* computation : callees_first) {
      if (!names.insert(computation->name()).second) {
        problems_.AddForModule(Invalid("two computations are named %s", computation->name()));
      }
      CheckComputation(*computation);
    }
    if (module_.entry() == nullptr) {
      problems_.AddForModule(Invalid("the module has no entry computation"));
    } else if (module_.entry()->root() != nullptr) {
      CheckHeader(module_, problems_);
    }
    return std::move(problems_).Take();
  }

  // After Run. The module's own problems come first.
  int32_t PositionOf(const Diagnostic& problem) const {
    return problem.instruction ? positions_[ToIndex(*problem.instruction)] : kUnplaced;
  }

 private:
  static constexpr int32_t kUnplaced = -1;

  void CheckComputation(const HloComputation& computation) {
    if (computation.root() == nullptr) {
      problems_.AddForModule(Invalid("computation %s has no instructions", computation.name()));
    }
    absl::flat_hash_set<absl::string_view> names;
    names.reserve(computation.instruction_count());
    int32_t depth = 0;
    for (const HloInstruction* instruction : computation.instructions()) {
      if (!names.insert(instruction->name()).second) {
        problems_.Check(*instruction, Invalid("has the name of an earlier instruction of %s",
                                              computation.name()));
      }
      CheckOrder(*instruction);
      positions_[ToIndex(instruction->id())] = next_position_++;
      if (instruction->attributes().get_if<AllReduceAttributes>()) CheckAllReduce(*instruction);
      for (const HloComputation* callee : instruction->callees()) {
        problems_.Check(*instruction, CheckCall(*instruction, *callee));
        depth = std::max(depth, depths_[ToIndex(callee->id())] + 1);
      }
    }
    depths_[ToIndex(computation.id())] = depth;
    CheckParameterNumbers(computation);
  }

  void CheckAllReduce(const HloInstruction& all_reduce) {
    const auto is_constrained = [](const HloInstruction* each) {
      return each->attributes<AllReduceAttributes>().participants.constrain_layout;
    };
    if (first_all_reduce_ == nullptr) first_all_reduce_ = &all_reduce;
    if (is_constrained(&all_reduce) == is_constrained(first_all_reduce_)) return;
    problems_.Check(all_reduce, Invalid("has another constrain_layout than %s, and a module's "
                                        "all-reduces must agree on it",
                                        first_all_reduce_->Ref()));
  }

  // Since every edge must point backwards, this finds cycles too.
  void CheckOrder(const HloInstruction& instruction) {
    const auto check = [&](const HloInstruction* needed, absl::string_view verb) {
      if (positions_[ToIndex(needed->id())] != kUnplaced) return;
      problems_.Check(instruction,
                      Invalid("%s %s, which does not come before it", verb, needed->Ref()));
    };
    for (const HloInstruction* operand : instruction.operands()) check(operand, "uses");
    for (const HloInstruction* predecessor : instruction.control_predecessors()) {
      check(predecessor, "must run after");
    }
  }

  absl::Status CheckCall(const HloInstruction& caller, const HloComputation& callee) const {
    const int32_t depth = depths_[ToIndex(callee.id())];
    if (depth == kUnplaced) return Invalid("calls %s, which leads back to it", callee.name());
    if (depth == kMaxNesting) return Invalid("nests calls more than %d deep", kMaxNesting);
    if (callee.is_entry()) return Invalid("calls the entry computation, %s", callee.name());
    if (caller.opcode() == Opcode::kFusion && callee.callers().size() > 1) {
      const HloInstruction* other = callee.callers()[callee.callers()[0] == &caller ? 1 : 0];
      return Invalid("shares its body, %s, with %s", callee.name(), other->Ref());
    }
    return absl::OkStatus();
  }

  void CheckParameterNumbers(const HloComputation& computation) {
    const HloInstruction* previous = nullptr;
    for (const HloInstruction* parameter : computation.parameters()) {
      const int64_t number = parameter->parameter_number();
      if (previous != nullptr && previous->parameter_number() == number) {
        problems_.Check(*parameter, Invalid("has number %d, as %s does", number, previous->Ref()));
      } else if (number < 0) {
        problems_.Check(*parameter, Invalid("has the negative number %d", number));
      } else if (number - 1 > (previous != nullptr ? previous->parameter_number() : -1)) {
        problems_.Check(*parameter, Invalid("has number %d, but %s has no parameter %d", number,
                                            computation.name(), number - 1));
      }
      previous = parameter;
    }
  }

  const HloModule& module_;
  ProblemList problems_;
  int32_t next_position_ = 0;
  std::vector<int32_t> positions_;  // By instruction id: where it stands in the text.
  std::vector<int32_t> depths_;     // By computation id: the longest chain of calls from it.
  const HloInstruction* first_all_reduce_ = nullptr;
};

}  // namespace

std::vector<Diagnostic> Verify(const HloModule& module) {
  constexpr double kCostOfInstruction = 10;  // Low, so that a small module starts no thread.
  const Computations computations = module.PostOrder();
  StructureVerifier structure(module);
  std::vector<Diagnostic> of_instructions;
  std::vector<Diagnostic> of_structure;
  ParallelForRanges(2, kCostOfInstruction * static_cast<double>(module.instruction_count()),
                    [&](int64_t begin, int64_t end) {
                      if (begin == 0) of_instructions = CheckEachInstruction(module, computations);
                      if (end == 2) of_structure = structure.Run(computations);
                    });
  std::vector<Diagnostic> problems = std::move(of_structure);
  std::ranges::move(of_instructions, std::back_inserter(problems));
  std::ranges::stable_sort(problems, {},
                           [&](const Diagnostic& each) { return structure.PositionOf(each); });
  return problems;
}

}  // namespace hloscope
