#pragma once

// The search behind `follow`: which dimensions change with those that were asked for. Private to
// this folder.
//
// Dimensions that must be equal are followed first, to the end. Only then comes one relation that
// takes arithmetic: forwards in the order of the text, then backwards, and last those that take a
// guess. If a relation turns out to have been used too early, another round starts afresh and puts
// it off. A reshape that had a choice then makes another. The rounds end when one leaves more
// trouble than the one before.

#include <cstdint>
#include <deque>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "core/base/cancellation.h"
#include "core/ir/flow/dimension_relations.h"
#include "core/ir/flow/value_tracer.h"
#include "core/ir/inference/alike_ops.h"
#include "core/ir/while_shape/follow/derived_constants.h"
#include "core/ir/while_shape/follow/size_rules.h"
#include "core/ir/while_shape/frames.h"

namespace hloscope::while_shape {

struct SizeFrame : FrameBase {
  CalledValue Called(Op instruction) const;

  SizeFrame* parent = nullptr;
};

// `shape` with another size, or bound, for one dimension.
Shape WithSize(const Shape& shape, int64_t dimension, int64_t size);

// Whether it is one number over and over, which JAX makes once for all who need that shape. Such an
// array ties none of its users to another: each can have its own.
bool IsSharedFiller(Op value);

// A dimension of an array in one frame.
struct Axis {
  // That dimension of one of `user`'s operands.
  static Axis OfOperand(SizeFrame* frame, Op user, int32_t operand, int32_t dimension);

  int64_t old_size() const { return array.shape().dimension(dimension); }
  bool operator==(const Axis&) const = default;
  template <typename H>
  friend H AbslHashValue(H state, const Axis& axis) {
    return H::combine(std::move(state), axis.frame, axis.array, axis.dimension, axis.user,
                      axis.operand);
  }

  SizeFrame* frame = nullptr;
  ValuePart array;
  int32_t dimension = 0;
  // Of a shared filler: the one use that this is about.
  Op user = nullptr;
  int32_t operand = 0;
};

// A relation of an op in one frame.
struct RelationId {
  bool operator==(const RelationId&) const = default;
  template <typename H>
  friend H AbslHashValue(H state, const RelationId& id) {
    return H::combine(std::move(state), id.frame, id.op, id.relation);
  }

  SizeFrame* frame = nullptr;
  Op op = nullptr;
  const DimensionRelation* relation = nullptr;
};

// Why a dimension changes.
struct Cause {
  enum class Kind : uint8_t {
    kRequest,
    kFlow,      // It is the same array, perhaps on the other side of `by.op`.
    kEqual,     // By the relation.
    kComputed,  // By the relation.
    kWalk,      // The loop `by.op` walks both.
    kCounted,   // One is an iota's, from which `by.op` takes its indices along the other.
  };

  Kind kind = Kind::kRequest;
  int32_t previous = -1;  // The change that it follows from.
  RelationId by;
  absl::string_view guess;
};

struct SizeChange {
  Axis axis;
  int64_t size = 0;
  Factors factors;
  Cause cause;
};

// A constant that moves with a change.
struct ConstantChange {
  ConstantUse use;
  double value = 0;
  int32_t change = 0;
};

class SizeSolver {
 public:
  SizeSolver(Op start, absl::Span<const InstructionId> callers, const Cancellation& cancellation);

  absl::Status Solve(absl::Span<const SizeChange> requests);

  Frames<SizeFrame>& frames() { return frames_; }
  ValueTracer& tracer() { return tracer_; }
  SizeFrame& FrameOf(const CalledValue& value);
  // Null if the op is not sound, or has no description.
  const std::vector<DimensionRelation>* RelationsOf(Op op);
  // As WithSize, but the many arrays of one shape come to share the new one too.
  Shape Resized(const Shape& array, int64_t dimension, int64_t size);

  const std::vector<SizeChange>& changes() const { return changes_; }
  // Numbers of changes, depth first, so that most come right after the one that they follow from.
  const std::vector<int32_t>& order() const { return order_; }
  std::optional<int32_t> ChangeOf(const Axis& axis) const;
  int64_t SizeOf(const Axis& axis) const;
  const std::vector<ConstantChange>& constants() const { return constants_; }
  // Whether slices cut `whole` into pieces along the dimension, and a size there changes.
  bool ChangesSplit(SizeFrame& frame, Op whole, int32_t dimension) const {
    return splits_.contains(std::tuple(&frame, whole, dimension));
  }
  // The trips that a loop gains, if it walks a dimension that changes.
  std::optional<int64_t> ExtraTripsOf(SizeFrame& frame, Op loop) const;
  // What the op's relations came to, where there is something to say: the first obstacle or guess.
  const RuleOutcome* OutcomeOf(SizeFrame& frame, Op op) const;

 private:
  // When a relation that takes arithmetic is used.
  enum class Turn : uint8_t { kForwards, kBackwards, kGuess, kPutOff };
  struct Pending {
    bool operator<(const Pending& other) const;

    Turn turn;
    RelationId id;
  };

  using Relations = std::vector<DimensionRelation>;
  // An axis in a quarter of the bytes: its scope, its array or the filler's user, its dimension,
  // and which part or operand it is. Only an array in nested tuples has none.
  using AxisKey = std::pair<uint64_t, uint64_t>;
  static std::optional<AxisKey> KeyOf(const Axis& axis);

  const Relations* Describe(Op op);
  void Round(absl::Span<const SizeChange> requests);
  bool PutOffHastyRelations();
  void Set(SizeChange change);
  void Spread(int32_t number);
  void Meet(int32_t number, Op op, int32_t operand);
  bool TiesSizes(Op op, const DimensionRelation& relation);
  bool IsOnePlace(const Axis& axis);
  void FollowIndex(int32_t number, const RelationId& id);
  void TieToIota(const RelationId& id);
  void FindWalked(SizeFrame& frame, const CalledValue& loop, int32_t number);
  bool HasIndexing(const HloComputation& computation);
  void Compute(const Pending& pending);

  Frames<SizeFrame> frames_;
  const Cancellation& cancellation_;
  absl::Status status_;
  ValueTracer tracer_;
  SearchedIndices searched_indices_;
  std::deque<Relations> descriptions_;
  std::vector<std::optional<const Relations*>> described_;  // By the op's id, once looked up.
  AlikeOps<const Relations*> alike_;
  absl::flat_hash_map<std::tuple<Shape, int64_t, int64_t>, Shape> resized_;
  absl::flat_hash_map<const HloComputation*, bool> has_indexing_;
  absl::flat_hash_set<RelationId> put_off_;
  absl::flat_hash_set<Axis> failed_;  // That those changed before they were put off.

  // These start afresh with each round.
  std::vector<SizeChange> changes_;
  absl::flat_hash_map<AxisKey, int32_t> numbers_;
  absl::flat_hash_map<Axis, int32_t> nested_numbers_;
  std::vector<int32_t> unspread_;
  std::vector<int32_t> order_;
  std::set<Pending> pending_;
  absl::flat_hash_set<RelationId> tied_;
  absl::flat_hash_set<std::tuple<SizeFrame*, Op, int32_t>> splits_;
  absl::flat_hash_map<RelationId, RuleOutcome> outcomes_;
  // For a relation in trouble, the one that may have been used too early.
  absl::flat_hash_map<RelationId, RelationId> suspects_;
  std::vector<ConstantChange> constants_;
  absl::flat_hash_map<std::pair<SizeFrame*, Op>, int64_t> extra_trips_;
};

}  // namespace hloscope::while_shape
