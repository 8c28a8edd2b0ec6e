#include "core/ir/flow/library_relations.h"

#include <array>
#include <map>
#include <utility>

#include <absl/container/flat_hash_map.h>

#include "core/base/disjoint_sets.h"
#include "core/ir/library/expansion.h"
#include "core/ir/library/readers.h"
#include "core/ir/op/custom_calls.h"

namespace hloscope {
namespace {

using Relations = std::vector<DimensionRelation>;

// Puts the dimensions that have one key into one relation. The scratch space is in none.
template <typename KeyOf>
Relations GroupDimensions(const HloInstruction& call, const KeyOf& key_of) {
  std::map<int64_t, DimensionRelation> groups;
  const auto add = [&](const Shape& shape, int32_t operand, int32_t array) {
    for (int32_t d = 0; d < shape.rank(); ++d) {
      const OpDimension each{operand, d, array};
      DimensionRelation& group = groups[key_of(each)];
      (each.is_result() ? group.to : group.from).push_back(each);
    }
  };
  for (int32_t i = 0; i < call.operand_count(); ++i) add(call.operand(i)->shape(), i, 0);
  const std::vector<Shape> results = library::ResultsOf(call);
  for (int32_t i = 0; i < std::ssize(results); ++i) add(results[i], OpDimension::kResult, i);
  Relations relations;
  for (auto& [key, group] : groups) {
    group.kind = DimensionRelation::Kind::kMixed;
    group.role = "lines its arrays up along";
    relations.push_back(std::move(group));
  }
  return relations;
}

// The dimensions of a computation without calls, in sets that must have one size.
class EqualDimensions {
 public:
  explicit EqualDimensions(const HloComputation& plain) : sets_(Number(plain)) {
    std::vector<std::pair<Op, DimensionRelation>> regroupings;
    for (const Op op : plain.instructions()) {
      for (DimensionRelation& relation : DimensionRelations(*op).value_or(Relations())) {
        if (relation.HasOneSize()) Tie(*op, relation);
        if (relation.kind == DimensionRelation::Kind::kRegrouped) {
          regroupings.emplace_back(op, std::move(relation));
        }
      }
    }
    for (auto& [op, relation] : regroupings) {
      if (DropOnes(*op, relation)) Tie(*op, relation);
    }
    for (const auto& [op, relation] : regroupings) TieFactors(*op, relation);
  }

  int32_t SetOf(ValuePart array, int32_t dimension) {
    if (array.instruction->opcode() == Opcode::kGetTupleElement) {
      array = {array.instruction->operand(0), {array.instruction->tuple_index()}};
    }
    return sets_.Find(firsts_.at(array) + dimension);
  }

 private:
  int32_t Number(const HloComputation& plain) {
    int32_t count = 0;
    for (const Op op : plain.instructions()) {
      op->shape().ForEachLeaf([&](const ShapeIndex& index, const Shape& array) {
        firsts_[{op, index}] = std::exchange(count, count + static_cast<int32_t>(array.rank()));
      });
    }
    return count;
  }
  int32_t SetOf(const HloInstruction& op, OpDimension each) {
    return SetOf(each.ArrayIn(op), each.dimension);
  }

  void Tie(const HloInstruction& op, const DimensionRelation& relation) {
    OpDimensions all = relation.from;
    all.insert(all.end(), relation.to.begin(), relation.to.end());
    for (const OpDimension each : all) sets_.Join(SetOf(op, each), SetOf(op, all[0]));
  }

  // Where one dimension is made of the same sizes twice, as rows that are merged and split again,
  // those are the same dimensions.
  void TieFactors(const HloInstruction& op, const DimensionRelation& relation) {
    const bool merges = relation.to.size() == 1;
    const OpDimensions& whole = merges ? relation.to : relation.from;
    if (whole.size() != 1) return;
    Dims sizes;
    std::vector<int32_t> factors;
    for (const OpDimension each : merges ? relation.from : relation.to) {
      sizes.push_back(each.SizeIn(op));
      factors.push_back(SetOf(op, each));
    }
    const auto& earlier = factors_.try_emplace({SetOf(op, whole[0]), sizes}, factors).first->second;
    for (size_t i = 0; i < factors.size(); ++i) sets_.Join(factors[i], earlier[i]);
  }

  absl::flat_hash_map<ValuePart, int32_t> firsts_;  // The number of each array's dimension 0.
  DisjointSets sets_;
  absl::flat_hash_map<std::pair<int32_t, Dims>, std::vector<int32_t>> factors_;
};

Relations OfPlainHlo(const HloInstruction& call, const HloComputation& plain) {
  EqualDimensions equal(plain);
  const Op root = plain.root();
  return GroupDimensions(call, [&](OpDimension each) {
    const Op array = !each.is_result()         ? plain.parameter(each.operand)
                     : call.shape().is_tuple() ? root->operand(each.array)
                                               : root;
    return equal.SetOf({array}, each.dimension);
  });
}

// Every array starts with the batch. Rows and columns are told apart by their sizes, so a square
// matrix stays square, but for the right-hand sides of a tridiagonal system.
Relations OfSolver(const HloInstruction& call, SolverCall::Routine routine) {
  using enum SolverCall::Routine;
  const int64_t batches = call.operand(0)->shape().rank() -
                          (routine == kPivotsToPermutation || routine == kTridiagonalSolve ? 1 : 2);
  return GroupDimensions(call, [&](OpDimension each) -> int64_t {
    const bool goes_by_place = each.dimension < batches || routine == kTridiagonalSolve;
    return goes_by_place ? -1 - each.dimension : each.SizeIn(call);
  });
}

// cuDNN's window and groups are those of the forward convolution, also in a gradient.
void AddForwardConvolution(const HloInstruction& call, Relations& relations) {
  const auto& a = call.attributes<CustomCallAttributes>();
  if (!a.dimensions || call.operand_count() < 2) return;
  // Which operand of the call is the input, the kernel and the output.
  std::array<int32_t, 3> places = {0, 1, OpDimension::kResult};
  const auto read = FindCustomCall(call)->read;
  if (read == library::ConvolutionInputGradient) std::swap(places[0], places[2]);
  if (read == library::ConvolutionKernelGradient) std::swap(places[1], places[2]);
  const auto shape = [&](int role) { return OpDimension{places[role]}.ArrayIn(call).shape(); };

  HloModule module("forward");
  HloBuilder b(module, "forward");
  const Op forward =
      b.Convolution(b.Parameter(shape(0)), b.Parameter(shape(1)),
                    {a.window, *a.dimensions, a.feature_group_count, a.batch_group_count, {}},
                    shape(2).element_type());
  if (!b.status().ok()) return;
  for (DimensionRelation& relation : DimensionRelations(*forward).value_or(Relations())) {
    for (OpDimensions* side : {&relation.from, &relation.to}) {
      for (OpDimension& each : *side) each.operand = places[each.is_result() ? 2 : each.operand];
    }
    relations.push_back(std::move(relation));
  }
}

}  // namespace

std::optional<std::vector<DimensionRelation>> LibraryRelations(const HloInstruction& call) {
  const absl::StatusOr<LibraryCall> read = ReadLibraryCall(call);
  if (!read.ok()) return std::nullopt;
  if (read->solver) return OfSolver(call, read->solver->routine);
  Relations relations;
  AddForwardConvolution(call, relations);
  const Relations equal = OfPlainHlo(call, *read->plain_hlo->entry());
  relations.insert(relations.end(), equal.begin(), equal.end());
  return relations;
}

}  // namespace hloscope
