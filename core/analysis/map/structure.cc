#include "core/analysis/map/structure.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <tuple>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_map.h>

#include "core/analysis/map/op_words.h"
#include "core/base/disjoint_sets.h"
#include "core/ir/flow/value_flow.h"

namespace hloscope {
namespace {

constexpr int32_t kUnmarked = -1;
constexpr int32_t kNever = std::numeric_limits<int32_t>::max();
constexpr size_t kMinParallelRepeats = 6;
constexpr size_t kMinParallelSize = 2;
constexpr size_t kMaxHeavyParts = 10;

// The same in every run, unlike absl::Hash, since tokens decide an order.
size_t Mixed(size_t seed, size_t value) {
  return (seed ^ value) * 0x9E3779B97F4A7C15 + (seed >> 29);
}

size_t MixedWithSizes(size_t seed, const Shape& shape) {
  if (!shape.is_array()) return seed;
  for (const int64_t size : shape.dimensions()) seed = Mixed(seed, size);
  return Mixed(seed, shape.rank());
}

// Equal for the heavy ops that stand in the same place of two layers. The layers of a convolutional
// network differ in size, so there only the kind counts.
size_t TokenOf(Op heavy) {
  size_t token = static_cast<size_t>(heavy->opcode());
  if (heavy->opcode() == Opcode::kConvolution) {
    for (const char c : HeavyKindOf(heavy)) token = Mixed(token, c);
    return token;
  }
  for (const Op operand : heavy->operands()) token = MixedWithSizes(token, operand->shape());
  return MixedWithSizes(token, heavy->shape());
}

// Anything but an array has rank 0 too.
bool IsUniform(Op op) { return PastBroadcast(op)->shape().rank() == 0; }

bool IsSumWith(Op sum, Op term) {
  return sum->opcode() == Opcode::kAdd && term->uses().size() > 1 &&
         term->opcode() != Opcode::kBroadcast && term->shape().is_array() &&
         term->shape().rank() > 1;
}

}  // namespace

Structure::Structure(Instructions ops, const OpRoles& roles, std::vector<int32_t>& places)
    : ops_(std::move(ops)), roles_(roles), first_operand_{0} {
  stages_.reserve(ops_.size());
  first_operand_.reserve(ops_.size() + 1);
  operands_.reserve(2 * ops_.size());
  std::vector<std::tuple<int32_t, size_t, int32_t>> heavy;
  for (const Op op : ops_) {
    int32_t stage = 0;
    for (const Op operand : op->operands()) {
      const int32_t place = places[ToIndex(operand->id())];
      if (place >= std::ssize(stages_) || ops_[place] != operand) continue;
      operands_.push_back(place);
      stage = std::max(stage, stages_[place]);
    }
    const auto place = static_cast<int32_t>(stages_.size());
    if (const Op inside = roles.HeavyOp(op)) heavy.emplace_back(++stage, TokenOf(inside), place);
    places[ToIndex(op->id())] = place;
    stages_.push_back(stage);
    first_operand_.push_back(static_cast<int32_t>(operands_.size()));
  }
  absl::c_sort(heavy);
  for (const auto& each : heavy) heavy_.push_back(std::get<2>(each));
}

std::vector<size_t> Structure::HeavyTokens() const {
  std::vector<size_t> tokens;
  for (const int32_t i : heavy_) tokens.push_back(TokenOf(roles_.HeavyOp(ops_[i])));
  return tokens;
}

Structure::Marks Structure::LatestBefore(Marks marks) const {
  for (size_t i = 0; i < ops_.size(); ++i) {
    if (marks[i] != kUnmarked) continue;
    for (const int32_t operand : OperandsOf(i)) marks[i] = std::max(marks[i], marks[operand]);
  }
  return marks;
}

Structure::Marks Structure::EarliestAfter(const Marks& marks) const {
  Marks earliest(ops_.size(), kNever);
  for (size_t i = ops_.size(); i-- > 0;) {
    if (marks[i] != kUnmarked) earliest[i] = marks[i];
    for (const int32_t operand : OperandsOf(i))
      earliest[operand] = std::min(earliest[operand], earliest[i]);
  }
  return earliest;
}

// An instruction between two parts goes with the first, unless it lies past the fork of the second
// part's residual connection, as the norm before an attention does.
Structure::Marks Structure::Spread(const Marks& marks) const {
  const Marks before = LatestBefore(marks);
  const Marks after = EarliestAfter(marks);
  std::vector<bool> is_fork(ops_.size());
  for (size_t i = 0; i < ops_.size(); ++i) {
    for (const int32_t term : OperandsOf(i)) {
      if (before[term] < after[term] && after[term] <= before[i] && IsSumWith(ops_[i], ops_[term]))
        is_fork[term] = true;
    }
  }
  Marks parts = before;
  for (size_t i = 0; i < ops_.size(); ++i) {
    if (before[i] == kUnmarked || before[i] >= after[i]) continue;
    for (const int32_t operand : OperandsOf(i)) {
      const bool is_past_fork = is_fork[operand] || parts[operand] > before[operand];
      if (is_past_fork && after[operand] == after[i]) parts[i] = after[i];
    }
  }
  parts = EarliestAfter(parts);
  absl::c_replace(parts, kNever, std::max(0, *absl::c_max_element(marks)));
  return parts;
}

std::vector<Instructions> Structure::Gather(const Marks& parts, size_t count) const {
  std::vector<Instructions> gathered(count);
  for (size_t i = 0; i < ops_.size(); ++i) {
    if (parts[i] != kUnmarked) gathered[parts[i]].push_back(ops_[i]);
  }
  return gathered;
}

// Arrays that meet in an instruction are of one piece, but scalars, such as a learning rate, are
// shared and join nothing. A scalar belongs to the piece that it is made from, if that is just one.
Structure::Marks Structure::FindPieces(const std::vector<bool>& is_wanted) const {
  absl::flat_hash_map<Op, int32_t> first_readers;
  DisjointSets sets(ops_.size());
  std::vector<bool> has_arrays(ops_.size());
  for (int32_t i = 0; i < ops_.size(); ++i) {
    if (!is_wanted[i] || !ops_[i]->shape().is_array()) continue;
    const auto join = [&](Op value) {
      if (IsUniform(value)) return;
      has_arrays[i] = true;
      sets.Join(i, first_readers.try_emplace(value, i).first->second);
    };
    join(ops_[i]);
    absl::c_for_each(ops_[i]->operands(), join);
  }
  Marks pieces(ops_.size(), kUnmarked);
  for (int32_t i = 0; i < ops_.size(); ++i) {
    if (has_arrays[i]) pieces[i] = sets.Find(i);
    if (has_arrays[i] || !is_wanted[i]) continue;
    for (const int32_t operand : OperandsOf(i)) {
      if (pieces[operand] == kUnmarked || pieces[operand] == pieces[i]) continue;
      pieces[i] =
          pieces[i] == kUnmarked && ops_[i]->opcode() != Opcode::kAdd ? pieces[operand] : kNever;
    }
  }
  absl::c_replace(pieces, kNever, kUnmarked);
  for (size_t i = ops_.size(); i-- > 0;) {
    for (const int32_t operand : OperandsOf(i)) {
      const bool is_private = is_wanted[operand] && ops_[operand]->uses().size() == 1;
      if (is_private && pieces[operand] == kUnmarked && ops_[operand]->opcode() != Opcode::kAdd)
        pieces[operand] = pieces[i];
    }
  }
  return pieces;
}

ParallelRepeats Structure::FindParallelRepeats() const {
  Marks marks(ops_.size(), kUnmarked);
  for (size_t i = 0; i < ops_.size(); ++i) {
    if (roles_.HeavyOp(ops_[i]) || roles_.IsBlock(ops_[i])) marks[i] = 0;
  }
  std::vector<bool> is_last;
  for (const int32_t next_heavy : EarliestAfter(marks)) is_last.push_back(next_heavy == kNever);
  const Marks pieces = FindPieces(is_last);
  std::vector<size_t> sizes(ops_.size());
  size_t total = 0;
  for (size_t i = 0; i < ops_.size(); ++i) {
    if (pieces[i] == kUnmarked || !roles_.IsShown(ops_[i])) continue;
    ++sizes[pieces[i]];
    ++total;
  }
  // The size of the piece that the middle instruction is in.
  std::vector<size_t> sorted = sizes;
  absl::c_sort(sorted);
  size_t usual = 0;
  for (size_t i = 0, passed = 0; 2 * passed < total; ++i) passed += usual = sorted[i];

  ParallelRepeats found;
  Marks numbers(ops_.size(), kUnmarked);
  for (size_t i = 0; i < ops_.size(); ++i) {
    const size_t size = pieces[i] == kUnmarked ? 0 : sizes[pieces[i]];
    if (size < kMinParallelSize || 2 * size < usual || size > 3 * usual) {
      (is_last[i] && IsUniform(ops_[i]) ? found.scalars : found.rest).push_back(ops_[i]);
      continue;
    }
    int32_t& number = numbers[pieces[i]];
    if (number == kUnmarked) {
      number = static_cast<int32_t>(found.repeats.size());
      found.repeats.emplace_back();
    }
    found.repeats[number].push_back(ops_[i]);
  }
  return found.repeats.size() >= kMinParallelRepeats ? found : ParallelRepeats();
}

// What comes from one line of the function, and as often in each call, is shared out evenly.
void Structure::DealOut(Marks& parts, int32_t count) const {
  absl::flat_hash_map<std::tuple<int32_t, Opcode, Shape>, std::vector<int32_t>> twins;
  for (int32_t i = 0; i < ops_.size(); ++i) {
    const int32_t frame = ops_[i]->metadata().stack_frame_id;
    if (frame != 0) twins[{frame, ops_[i]->opcode(), ops_[i]->shape()}].push_back(i);
  }
  for (auto& [key, places] : twins) {
    if (places.size() % count != 0) continue;
    absl::c_stable_sort(places, [&](int32_t a, int32_t b) {
      return std::pair(parts[a], stages_[a]) < std::pair(parts[b], stages_[b]);
    });
    for (size_t i = 0; i < places.size(); ++i)
      parts[places[i]] = static_cast<int32_t>(i * count / places.size());
  }
}

Repeats Structure::SplitIntoCalls(const ScopeIndex& scopes) const {
  std::vector<std::tuple<int32_t, size_t, int32_t>> order;
  for (const int32_t i : heavy_) {
    const size_t place =
        Mixed(static_cast<size_t>(scopes.Of(*ops_[i])), ops_[i]->metadata().stack_frame_id);
    order.emplace_back(stages_[i], Mixed(place, TokenOf(roles_.HeavyOp(ops_[i]))), i);
  }
  absl::c_sort(order);
  absl::flat_hash_map<size_t, std::vector<int32_t>> twins;
  for (const auto& [stage, token, i] : order) twins[token].push_back(i);
  size_t count = 0;
  for (const auto& [token, places] : twins) count = std::gcd(count, places.size());
  if (count < 2) return {};

  Marks marks(ops_.size(), kUnmarked);
  bool is_chain = false;
  for (const auto& [token, places] : twins) {
    for (size_t i = 0; i < places.size(); ++i)
      marks[places[i]] = static_cast<int32_t>(i * count / places.size());
    is_chain |= stages_[places.back()] - stages_[places.front()] + 1 >= count;
  }
  if (!is_chain) return {};
  Marks parts = Spread(marks);
  DealOut(parts, static_cast<int32_t>(count));
  return Gather(parts, count);
}

// Moves out of the first or last layer, `end`, whatever it has more of than the layer `model`.
void Structure::TrimEnd(Marks& parts, int32_t end, int32_t model, int32_t outside) const {
  const bool sizes_differ = absl::c_any_of(heavy_, [&](int32_t i) {
    return parts[i] == end && roles_.HeavyOp(ops_[i])->opcode() == Opcode::kConvolution;
  });
  const auto key = [&](int32_t i) {
    return std::pair(ops_[i]->opcode(), sizes_differ ? 0 : ops_[i]->shape().hash());
  };
  absl::flat_hash_map<std::pair<Opcode, size_t>, int32_t> quota;
  std::vector<int32_t> members;
  for (int32_t i = 0; i < ops_.size(); ++i) {
    if (parts[i] == model) ++quota[key(i)];
    if (parts[i] == end && !roles_.HeavyOp(ops_[i])) members.push_back(i);
  }
  const auto distance = [&](int32_t i) { return roles_.DepthOf(ops_[i]) * (outside - end); };
  absl::c_stable_sort(members, [&](int32_t a, int32_t b) { return distance(a) < distance(b); });
  for (const int32_t i : members) {
    if (--quota[key(i)] < 0) parts[i] = outside;
  }
}

// For each heavy op, and for the end: how many residual connections a cut before it would sever.
std::vector<int32_t> Structure::ResidualsAcross() const {
  Marks marks(ops_.size(), kUnmarked);
  for (int32_t i = 0; i < heavy_.size(); ++i) marks[heavy_[i]] = i;
  const Marks before = LatestBefore(std::move(marks));
  std::vector<int32_t> across(heavy_.size() + 1);
  for (size_t i = 0; i < ops_.size(); ++i) {
    for (const int32_t term : OperandsOf(i)) {
      if (before[i] - before[term] < 2 || !IsSumWith(ops_[i], ops_[term])) continue;
      ++across[before[term] + 2];
      --across[before[i] + 1];
    }
  }
  absl::c_partial_sum(across, across.begin());
  return across;
}

// A run begins where its ops first repeat, which may be in the middle of a layer. This moves its
// beginning to where far fewer residual connections are cut. That may cost a repeat only among
// convolutions, which match by their kind alone and so also by chance.
void Structure::AlignWithResiduals(std::vector<Run>& runs) const {
  const std::vector<size_t> tokens = HeavyTokens();
  const std::vector<int32_t> across = ResidualsAcross();
  const auto severed = [&](const Run& run) {
    int64_t count = 0;
    for (size_t i = run.begin; i <= run.end(); i += run.period) count += across[i];
    return count;
  };
  for (size_t i = 0; i < runs.size(); ++i) {
    const Run found = runs[i];
    const size_t limit = i + 1 < runs.size() ? runs[i + 1].begin : tokens.size();
    const bool convolves =
        roles_.HeavyOp(ops_[heavy_[found.begin]])->opcode() == Opcode::kConvolution;
    const size_t least = std::max<size_t>(3, found.count - convolves);
    size_t end = found.end();
    while (end < limit && tokens[end] == tokens[end - found.period]) ++end;
    for (size_t begin = found.begin + 1; begin < found.begin + found.period; ++begin) {
      const Run moved = {begin, found.period, (end - begin) / found.period};
      if (moved.count >= least && 3 * severed(moved) < severed(runs[i])) runs[i] = moved;
    }
  }
}

std::vector<Repeats> Structure::FindLayers() const {
  constexpr size_t kMinLoneLayer = 4;  // Two layers in a row are a repeat only if this large.
  std::vector<Run> runs = FindRuns(HeavyTokens(), [&](const Run& run) {
    const int32_t stages = stages_[heavy_[run.end() - 1]] - stages_[heavy_[run.begin]] + 1;
    return stages >= run.count && (run.count > 2 || run.period >= kMinLoneLayer);
  });
  // Many runs are chance, and trimming takes a pass for each.
  if (runs.size() > kMaxHeavyParts) {
    std::erase_if(runs, [&](const Run& run) {
      return run.period * run.count * kMaxHeavyParts < heavy_.size();
    });
  }
  if (runs.empty()) return {};
  AlignWithResiduals(runs);

  // The parts are numbered: what comes before a run, each of its layers, and so on.
  Marks marks(ops_.size(), kUnmarked);
  int32_t part = 0;
  size_t next = 0;
  for (const Run& run : runs) {
    for (; next < run.begin; ++next) marks[heavy_[next]] = part;
    for (; next < run.end(); ++next)
      marks[heavy_[next]] = part + 1 + static_cast<int32_t>((next - run.begin) / run.period);
    part += static_cast<int32_t>(run.count) + 1;
  }
  for (; next < heavy_.size(); ++next) marks[heavy_[next]] = part;
  Marks parts = Spread(marks);
  part = 0;
  for (const Run& run : runs) {
    const int32_t last = part + static_cast<int32_t>(run.count);
    if (run.count > 2) {
      TrimEnd(parts, part + 1, part + 2, part);
      TrimEnd(parts, last, last - 1, last + 1);
    }
    part = last + 1;
  }

  std::vector<Instructions> gathered = Gather(parts, part + 1);
  std::vector<Repeats> layers;
  auto each = std::make_move_iterator(gathered.begin());
  for (const Run& run : runs) {
    layers.push_back({*each++});
    layers.emplace_back(each, each + run.count);
    each += run.count;
  }
  layers.push_back({*each});
  return layers;
}

std::vector<Instructions> Structure::CutAtResiduals() const {
  std::vector<std::pair<int32_t, int32_t>> sums;  // The stage and the place of each.
  for (int32_t i = 0; i < ops_.size(); ++i) {
    const absl::Span<const int32_t> inside = OperandsOf(i);
    const auto is_shortcut = [&](Op term) {
      const auto place = absl::c_find_if(inside, [&](int32_t each) { return ops_[each] == term; });
      return stages_[i] - (place == inside.end() ? 0 : stages_[*place]) >= 2;
    };
    if (absl::c_any_of(ops_[i]->operands(),
                       [&](Op term) { return IsSumWith(ops_[i], term) && is_shortcut(term); }))
      sums.emplace_back(stages_[i], i);
  }
  absl::c_sort(sums);
  Marks numbers(ops_.size(), kUnmarked);
  for (int32_t i = 0; i < sums.size(); ++i) numbers[sums[i].second] = i;
  // A heavy op goes with the first sum that it leads to, which keeps parallel streams apart. One
  // that leads to none, such as the gradient of a weight, goes by its stage.
  const Marks next_sums = EarliestAfter(numbers);
  Marks marks(ops_.size(), kUnmarked);
  for (const int32_t i : heavy_) {
    const auto by_stage = absl::c_lower_bound(sums, std::pair(stages_[i], 0)) - sums.begin();
    marks[i] = next_sums[i] != kNever ? next_sums[i] : static_cast<int32_t>(by_stage);
  }
  std::vector<Instructions> parts = Gather(Spread(marks), sums.size() + 1);
  std::erase(parts, Instructions());
  return parts;
}

std::vector<Instructions> Structure::CutAtHeavyOps() const {
  const size_t count = std::clamp<size_t>(heavy_.size(), 1, kMaxHeavyParts);
  Marks marks(ops_.size(), kUnmarked);
  for (size_t i = 0; i < heavy_.size(); ++i)
    marks[heavy_[i]] = static_cast<int32_t>(i * count / heavy_.size());
  return Gather(Spread(marks), count);
}

std::vector<Instructions> Structure::Between(const Marks& marks) const {
  const Marks before = LatestBefore(marks);
  const int32_t count = *absl::c_max_element(marks) + 1;
  // Even numbers are for what only leads to a part, and odd ones for what follows it.
  Marks gaps(ops_.size(), kUnmarked);
  for (size_t i = 0; i < ops_.size(); ++i) {
    if (before[i] != kUnmarked) gaps[i] = 2 * before[i] + (marks[i] == kUnmarked);
  }
  gaps = EarliestAfter(gaps);
  for (size_t i = 0; i < ops_.size(); ++i)
    gaps[i] = marks[i] != kUnmarked ? kUnmarked : std::min(gaps[i], 2 * count);
  std::vector<Instructions> parts = Gather(gaps, 2 * count + 1);
  std::erase(parts, Instructions());
  return parts;
}

}  // namespace hloscope
