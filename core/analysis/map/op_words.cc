#include "core/analysis/map/op_words.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "core/base/wording.h"
#include "core/ir/op/custom_calls.h"

namespace hloscope {
namespace {

using Tally = std::map<absl::string_view, int64_t>;

// How much an op that is not heavy says about the block that has it.
int Notability(Op op) {
  using enum Opcode;
  const Opcode opcode = op->opcode();
  const OpCategory category = Info(opcode).category;
  if (opcode == kGather || opcode == kScatter || opcode == kSort || opcode == kWhile) return 4;
  if (category == OpCategory::kReduction || IsCollective(opcode)) return 3;
  if (IsElementwise(opcode)) return opcode == kConvert ? 1 : 2;
  return opcode == kCall || opcode == kFusion ? 2 : 0;
}

// Its opcode, what it calls, or the most notable op that it fuses.
absl::string_view KindOf(Op op) {
  if (const auto* call = op->attributes().get_if<CustomCallAttributes>()) return call->target;
  if (op->opcode() == Opcode::kFusion && !op->callees().empty() && op->callee()->root()) {
    Op most = op->callee()->root();
    for (const Op inside : op->callee()->instructions()) {
      if (Notability(inside) > Notability(most)) most = inside;
    }
    return most->opcode_spelling();
  }
  if (op->opcode() == Opcode::kCall && !op->callees().empty()) {
    if (const absl::string_view stem = Stem(op->callee()->name()); !stem.empty()) return stem;
  }
  return op->opcode_spelling();
}

std::vector<std::pair<absl::string_view, int64_t>> Largest(const Tally& tally, size_t count) {
  std::vector<std::pair<absl::string_view, int64_t>> rows(tally.begin(), tally.end());
  absl::c_stable_sort(
      rows, [](const auto& a, const auto& b) { return std::abs(a.second) > std::abs(b.second); });
  rows.resize(std::min(rows.size(), count));
  return rows;
}

bool IsAttentionKernel(Op op) {
  const std::string target = absl::AsciiStrToLower(KindOf(op));
  return op->opcode() == Opcode::kCustomCall &&
         absl::c_any_of(std::array{"attn", "attention", "fmha"},
                        [&](const char* word) { return absl::StrContains(target, word); });
}

bool IsOneHot(Op op) {
  while (op->opcode() == Opcode::kConvert && op->operand_count() == 1) op = op->operand(0);
  return op->opcode() == Opcode::kCompare &&
         absl::c_any_of(op->operands(), [](Op each) { return each->opcode() == Opcode::kIota; });
}

// Whether a heavy op reads an activation function of what another one made.
bool HasHiddenLayer(InstructionSpan ops, const OpRoles& roles) {
  using enum Opcode;
  constexpr Opcode kActivations[] = {kExp, kTanh, kLogistic, kErf, kMaximum, kCall};
  absl::flat_hash_set<Op> after_heavy, after_activation;
  for (const Op op : ops) {
    const auto reads = [&](const absl::flat_hash_set<Op>& values) {
      return absl::c_any_of(op->operands(), [&](Op each) { return values.contains(each); });
    };
    if (roles.HeavyOp(op) && reads(after_activation)) return true;
    if (!roles.HeavyOp(op) && !reads(after_heavy)) continue;
    after_heavy.insert(op);
    const bool activates = !roles.HeavyOp(op) && absl::c_linear_search(kActivations, op->opcode());
    if (activates || reads(after_activation)) after_activation.insert(op);
  }
  return false;
}

Tally TallyShown(InstructionSpan ops, const OpRoles& roles) {
  Tally tally;
  for (const Op op : ops) {
    if (roles.IsShown(op) || roles.IsBlock(op)) ++tally[KindOf(op)];
  }
  return tally;
}

}  // namespace

absl::string_view Stem(absl::string_view name) {
  return name.substr(0, name.find_last_not_of("0123456789._-") + 1);
}

absl::string_view HeavyKindOf(Op op) {
  const auto* convolution = op->attributes().get_if<ConvolutionAttributes>();
  if (convolution == nullptr) return KindOf(op);
  if (convolution->feature_group_count > 1 || convolution->batch_group_count > 1)
    return "grouped convolution";
  const auto is_point = [](const WindowDimension& each) { return each.size == 1; };
  return absl::c_all_of(convolution->window, is_point) ? "pointwise convolution" : "convolution";
}

std::string RecogniseLayer(InstructionSpan ops, const OpRoles& roles) {
  using enum Opcode;
  constexpr int kMaxMlpDots = 9;  // Three, and their gradients.
  int heavy_count = 0, plain_dots = 0, activation_products = 0;
  bool has_kernel = false, has_softmax = false, has_routing = false, has_one_hot = false,
       has_loss = false;
  for (const Op op : ops) {
    if (roles.IsBlock(op)) return "";
    has_softmax |= op->opcode() == kExp && op->shape().rank() >= 3;
    has_routing |= op->opcode() == kTopK || IsCustomCall(*op, CustomCall::kTopK);
    has_loss |= op->opcode() == kLog;
    const Op heavy = roles.HeavyOp(op);
    if (heavy == nullptr) continue;
    has_kernel |= IsAttentionKernel(heavy);
    ++heavy_count;
    if (const auto* dot = heavy->attributes().get_if<DotAttributes>()) {
      const bool has_weight =
          absl::c_any_of(op->operands(), [&](Op each) { return roles.ParameterOf(each); });
      has_one_hot |= absl::c_any_of(op->operands(), IsOneHot);
      plain_dots += dot->dimensions.lhs_batch.empty();
      activation_products += !has_weight && !dot->dimensions.lhs_batch.empty();
    }
  }
  if (has_one_hot && heavy_count == 1) return "embedding";
  if (has_loss && has_softmax && heavy_count > 0 && plain_dots == heavy_count)
    return "logits, loss";
  if (heavy_count < 2) return "";
  if (has_routing) return has_kernel ? "" : "experts";
  if (has_kernel || (has_softmax && activation_products == 2)) return "attention";
  const bool may_be_mlp = plain_dots == heavy_count && plain_dots <= kMaxMlpDots && !has_loss;
  return may_be_mlp && HasHiddenLayer(ops, roles) ? "mlp" : "";
}

std::string NameBySource(InstructionSpan ops, const OpRoles& roles) {
  Tally files;
  int64_t count = 0;
  for (const Op op : ops) {
    if (!roles.IsShown(op)) continue;
    ++count;
    const absl::string_view path = op->metadata().source_file;
    if (op->metadata().stack_frame_id == 0) ++files[path.substr(path.rfind('/') + 1)];
  }
  const auto most = Largest(files, 1);
  return !most.empty() && 2 * most[0].second > count ? std::string(most[0].first) : "";
}

std::string NameByOps(InstructionSpan ops, const OpRoles& roles) {
  constexpr int kHeavy = 5;
  Tally by_notability[kHeavy + 1];
  for (const Op op : ops) {
    if (roles.HoldsCallees(op)) continue;
    if (const Op heavy = roles.HeavyOp(op)) {
      ++by_notability[kHeavy][HeavyKindOf(heavy)];
    } else if (roles.IsShown(op) || roles.IsBlock(op)) {
      ++by_notability[Notability(op)][KindOf(op)];
    }
  }
  std::vector<absl::string_view> names;
  for (int level = kHeavy; level >= 0; --level) {
    for (const auto& [name, count] : Largest(by_notability[level], 2 - names.size()))
      names.push_back(name);
    if (!names.empty() && (level == kHeavy || level <= 2)) break;
  }
  return names.empty() ? "plumbing" : absl::StrJoin(names, ", ");
}

std::string CountMainOps(InstructionSpan ops, const OpRoles& roles) {
  Tally heavy, collectives;
  for (const Op op : ops) {
    if (roles.HoldsCallees(op)) continue;
    if (const Op inside = roles.HeavyOp(op)) ++heavy[inside->opcode_spelling()];
    if (IsCollective(op->opcode())) ++collectives[op->opcode_spelling()];
  }
  auto rows = Largest(heavy, collectives.empty() ? 2 : 1);
  for (const auto& row : Largest(collectives, 2 - rows.size())) rows.push_back(row);
  if (rows.empty()) return NameByOps(ops, roles);
  return absl::StrJoin(
      rows, " · ", [](std::string* out, const auto& row) { *out += Count(row.second, row.first); });
}

std::vector<std::string> DescribeDifferences(absl::Span<const InstructionSpan> repeats,
                                             const OpRoles& roles) {
  struct Signature {
    size_t ops = 0;
    size_t sizes = 0;
  };
  std::vector<Signature> signatures;
  absl::flat_hash_map<size_t, int32_t> with_ops;
  absl::flat_hash_map<std::pair<size_t, size_t>, int32_t> with_sizes;
  for (const InstructionSpan ops : repeats) {
    Signature& signature = signatures.emplace_back();
    for (const Op op : ops) {
      if (!roles.IsShown(op) && !roles.IsBlock(op)) continue;
      signature.ops += absl::HashOf(KindOf(op));
      signature.sizes += absl::HashOf(op->shape().hash(), roles.SizeOf(op));
    }
    ++with_ops[signature.ops];
    ++with_sizes[{signature.ops, signature.sizes}];
  }
  const auto twins = [&](const Signature& each) {
    return std::pair(with_ops[each.ops], with_sizes[{each.ops, each.sizes}]);
  };
  const auto usual = absl::c_max_element(
      signatures, [&](const Signature& a, const Signature& b) { return twins(a) < twins(b); });
  const Tally usual_ops = TallyShown(repeats[usual - signatures.begin()], roles);

  std::vector<std::string> differences(repeats.size());
  for (size_t i = 0; i < repeats.size(); ++i) {
    if (signatures[i].ops == usual->ops) {
      if (signatures[i].sizes != usual->sizes) differences[i] = kOtherSizes;
      continue;
    }
    Tally extra = TallyShown(repeats[i], roles);
    for (const auto& [kind, count] : usual_ops) extra[kind] -= count;
    std::erase_if(extra, [](const auto& row) { return row.second == 0; });
    // A heavy op says more than any number of light ones.
    Tally heavy;
    for (const Op op : repeats[i]) {
      const auto row = extra.find(KindOf(op));
      if (row != extra.end() && roles.HeavyOp(op)) heavy.insert(extra.extract(row));
    }
    constexpr size_t kMaxKinds = 3;
    auto rows = Largest(heavy, kMaxKinds);
    for (const auto& row : Largest(extra, kMaxKinds - rows.size())) rows.push_back(row);
    differences[i] = absl::StrJoin(rows, ", ", [](std::string* out, const auto& row) {
      absl::StrAppend(out, std::abs(row.second), row.second > 0 ? " more " : " fewer ", row.first);
    });
    if (heavy.size() + extra.size() > kMaxKinds) differences[i] += ", …";
  }
  return differences;
}

}  // namespace hloscope
