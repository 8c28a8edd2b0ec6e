#include "core/analysis/memory/advice.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <utility>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_cat.h>

#include "core/analysis/memory/holdings.h"
#include "core/analysis/metric/ranking.h"
#include "core/analysis/scopes/op_names.h"
#include "core/base/wording.h"

namespace hloscope {
namespace {

constexpr double kLeastShareOfPeak = 0.02;
constexpr double kLeastShareOfTraffic = 0.005;
constexpr size_t kMostCopies = 3;

bool IsInPhase(Op op, absl::string_view phase, const ScopeIndex& scopes) {
  for (ScopeId id = scopes.Of(*op); id != ScopeId::kRoot; id = scopes[id].parent) {
    if (scopes[id].kind == Scope::Kind::kPhase && scopes[id].name == phase) return true;
  }
  return false;
}

class Adviser {
 public:
  Adviser(const MemoryUse& memory, const CostAnalysis& costs, const ModuleMap& map)
      : module_(map.module()), memory_(memory), costs_(costs), map_(map) {}

  std::vector<Advice> Advise() && {
    KeptForBackward();
    Donation();
    Padding();
    std::ranges::stable_sort(advice_, std::greater(), &Advice::bytes);
    CopiesInLoops();
    return std::move(advice_);
  }

 private:
  // Says "<all> <what>, <some> of it in <the largest group>. <remedy>", if that is worth saying.
  void AddHeld(Advice::Kind kind, std::vector<LiveBuffer> buffers, absl::string_view what,
               absl::string_view remedy) {
    double bytes = 0;
    for (const LiveBuffer& buffer : buffers) bytes += static_cast<double>(buffer.bytes);
    if (bytes == 0 ||
        bytes < kLeastShareOfPeak * static_cast<double>(memory_.main().peak_bytes())) {
      return;
    }
    std::ranges::stable_sort(buffers, std::greater(), &LiveBuffer::bytes);
    const Holding most = GroupBuffers(buffers, HoldingKey::kValue, map_, lines_).front();
    const auto part = static_cast<double>(most.bytes);
    advice_.push_back(
        {kind, most.largest().value.instruction, bytes,
         absl::StrCat(HumanBytes(bytes), " ", what, ", ",
                      part > 0.99 * bytes ? "all" : HumanBytes(part), " of it ",
                      most.line.empty() ? "in " + most.name : "from " + most.line, ". ", remedy)});
  }

  void KeptForBackward() {
    std::vector<LiveBuffer> kept;
    std::ranges::copy_if(at_peak_, std::back_inserter(kept), [&](const LiveBuffer& buffer) {
      // Before fusion these seem to be kept, but XLA makes them again for each use.
      const bool is_cheap = HasTrait(buffer.value.instruction->opcode(), OpcodeInfo::kCheap) &&
                            buffer.value.instruction->opcode() != Opcode::kReshape;
      return buffer.role == MemoryRole::kTemporary && !is_cheap &&
             IsInPhase(buffer.call ? buffer.call : buffer.value.instruction, "forward",
                       map_.scopes()) &&
             IsInPhase(memory_.steps[buffer.last], "backward", map_.scopes());
    });
    const bool recomputes = std::ranges::any_of(
        memory_.steps, [&](Op op) { return IsInPhase(op, kRecomputed, map_.scopes()); });
    AddHeld(Advice::Kind::kKeptForBackward, std::move(kept), "is kept from forward to backward",
            recomputes ? "A checkpoint policy could save less, or offload it."
                       : "jax.checkpoint would recompute it.");
  }

  // Each result that has memory of its own could take that of one parameter with its shape.
  void Donation() {
    absl::flat_hash_set<std::pair<int64_t, ShapeIndex>> donated;
    for (const InputOutputAlias& alias : module_.header().input_output_aliases) {
      donated.emplace(alias.parameter, alias.parameter_index);
    }
    for (const BufferDonor& donor : module_.header().buffer_donors) {
      donated.emplace(donor.parameter, donor.parameter_index);
    }
    absl::flat_hash_map<size_t, int64_t> takers;  // By the hash of a shape.
    module_.entry()->root()->shape().ForEachLeaf(
        [&](const ShapeIndex&, const Shape& array) { ++takers[array.hash()]; });
    std::vector<LiveBuffer> spare;
    for (const LiveBuffer& buffer : memory_.main().buffers) {
      const ValuePart& value = buffer.value;
      if (buffer.role != MemoryRole::kParameter || !value.shape().is_array()) continue;
      if (donated.contains({value.instruction->parameter_number(), value.index})) {
        --takers[value.shape().hash()];
      } else {
        spare.push_back(buffer);
      }
    }
    std::vector<LiveBuffer> donors;
    for (const LiveBuffer& buffer : spare) {
      if (takers[buffer.value.shape().hash()]-- > 0) donors.push_back(buffer);
    }
    AddHeld(Advice::Kind::kDonation, std::move(donors), "of parameters have a result's shape",
            "With donate_argnums the results would reuse them.");
  }

  void Padding() {
    std::vector<LiveBuffer> padding = at_peak_;
    for (LiveBuffer& buffer : padding) buffer.bytes = buffer.padding;
    AddHeld(Advice::Kind::kPadding, std::move(padding), "of the peak only pads tiles",
            "Make the last dimensions multiples of the tile.");
  }

  void CopiesInLoops() {
    absl::flat_hash_set<const HloComputation*> in_loop;
    std::vector<std::pair<double, Op>> copies;
    for (const HloComputation* computation : module_.CallersFirst()) {
      const bool repeats = in_loop.contains(computation);
      for (const Op op : computation->instructions()) {
        if (CostsWhatItCalls(*op) && (repeats || op->opcode() == Opcode::kWhile)) {
          in_loop.insert(op->callees().begin(), op->callees().end());
        }
        // It reads and writes each byte.
        if (repeats && IsCopy(op)) copies.emplace_back(costs_.Of(*op).bytes / 2, op);
      }
    }
    const auto in_all = [&](const auto& copy) {
      return copy.first * costs_.RunsOf(*copy.second->parent());
    };
    std::ranges::stable_sort(copies, std::greater(), in_all);
    copies.resize(std::min(copies.size(), kMostCopies));
    const Cost& whole = costs_.Of(*module_.entry());
    for (const auto& copy : copies) {
      if (in_all(copy) == 0 || in_all(copy) < kLeastShareOfTraffic * whole.bytes) break;
      const auto& [bytes, op] = copy;
      const std::string line = lines_.Of(op);
      advice_.push_back({Advice::Kind::kCopyInLoop, op, in_all(copy),
                         absl::StrCat(op->Ref(), line.empty() ? "" : " (" + line + ")", " copies ",
                                      HumanBytes(bytes), " in a loop, ",
                                      whole.has_unknown_trips ? "at least " : "",
                                      HumanNumber(costs_.RunsOf(*op->parent())),
                                      " times: ", HumanBytes(in_all(copy)), " in all.")});
    }
  }

  const HloModule& module_;
  const MemoryUse& memory_;
  const CostAnalysis& costs_;
  const ModuleMap& map_;
  const std::vector<LiveBuffer> at_peak_ = memory_.main().LiveAt(memory_.main().peak_step);
  SourceLines lines_;
  std::vector<Advice> advice_;
};

}  // namespace

absl::string_view Spelling(Advice::Kind kind) {
  constexpr absl::string_view kSpellings[] = {"kept_for_backward", "donation", "padding",
                                              "copy_in_loop"};
  return kSpellings[static_cast<size_t>(kind)];
}

std::vector<Advice> Advise(const MemoryUse& memory, const CostAnalysis& costs,
                           const ModuleMap& map) {
  return Adviser(memory, costs, map).Advise();
}

}  // namespace hloscope
