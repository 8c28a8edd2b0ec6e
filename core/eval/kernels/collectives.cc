#include "core/eval/kernels/collectives.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/eval/kernels/strided.h"
#include "core/ir/op/custom_calls.h"

namespace hloscope::eval {
namespace {

// One array of each member, in the order of the group.
using Column = std::vector<Literal>;

Column ColumnOf(absl::Span<const Operands> members, size_t operand) {
  Column column;
  for (const Operands& member : members) column.push_back(member[operand]);
  return column;
}

bool StartsWithState(Opcode opcode) {
  return opcode == Opcode::kAllGatherStart || opcode == Opcode::kCollectivePermuteStart;
}

// Of what it delivers, whether now or when it is done.
const Shape& DeliveredShape(const Shape& shape, Opcode opcode) {
  return StartsWithState(opcode) ? shape.element(1) : shape;
}

// One array stands for itself, unless the shape is a tuple of one.
Literal AsShaped(const Shape& shape, std::vector<Literal> values) {
  const bool is_bare = values.size() == 1 && values[0].shape().is_tuple() == shape.is_tuple() &&
                       values[0].shape().tuple_size() == shape.tuple_size();
  return is_bare ? std::move(values[0]) : Literal::Tuple(std::move(values));
}

// A start gives its operands, its result and then context.
Literal Delivered(const Op& op, absl::Span<const Literal> operands, std::vector<Literal> arrays) {
  if (!StartsWithState(op.instruction.opcode())) return AsShaped(op.shape, std::move(arrays));
  std::vector<Literal> state = {AsShaped(op.shape.element(0), {operands.begin(), operands.end()}),
                                AsShaped(op.shape.element(1), std::move(arrays))};
  for (int64_t i = 2; i < op.shape.tuple_size(); ++i)
    state.push_back(Literal::Zeros(op.shape.element(i)));
  return Literal::Tuple(std::move(state));
}

Literal Combined(const ScalarFunction& function, const Column& column) {
  if (column.size() == 1) return column[0];
  Literal sum = Convert(column[0], function.input_type(0));
  for (size_t i = 1; i < column.size(); ++i) {
    const Literal term = Convert(column[i], function.input_type(1));
    void* output = sum.mutable_bytes().data();
    const void* inputs[] = {output, term.bytes().data()};
    function.Apply(inputs, &output, sum.element_count());
  }
  return sum;
}

Literal EndToEnd(const Column& blocks, int64_t dimension) {
  if (blocks.size() == 1) return blocks[0];
  const Dims& sizes = blocks[0].shape().dimensions();
  Dims joined = sizes;
  joined[dimension] *= std::ssize(blocks);
  Literal result = Literal::Uninitialized(Shape::Array(blocks[0].element_type(), joined));
  View view = View::RowMajor(joined);
  for (const Literal& block : blocks) {
    CopyBox(sizes, block, View::RowMajor(sizes), result, view);
    view.offset += sizes[dimension] * view.strides[dimension];
  }
  return result;
}

// Operands: input, output, input offsets, send sizes, output offsets and receive sizes.
Column RaggedAllToAll(const Op& op, absl::Span<const Operands> members) {
  Column outputs = ColumnOf(members, 1);
  for (Literal& output : outputs) output = Convert(std::move(output), op.type());
  const Dims strides = RowMajorStrides(op.dimensions());
  const int64_t output_rows = op.dimensions()[0];
  Dims sizes = op.dimensions();
  for (const Operands& sender : members) {
    const Literal input = Convert(sender[0], op.type());
    const int64_t input_rows = input.shape().dimension(0);
    const int64_t parts = sender[2].element_count();
    for (int64_t part = 0; part < parts; ++part) {
      const int64_t from = std::clamp<int64_t>(ReadIndex(sender[2], part), 0, input_rows);
      const int64_t to = std::clamp<int64_t>(ReadIndex(sender[4], part), 0, output_rows);
      sizes[0] = std::clamp<int64_t>(ReadIndex(sender[3], part), 0,
                                     std::min(input_rows - from, output_rows - to));
      CopyBox(sizes, input, {from * strides[0], strides},
              outputs[part / (parts / std::ssize(members))], {to * strides[0], strides});
    }
  }
  return outputs;
}

// Where a tile lies in the whole array, without its padding.
std::pair<View, Dims> BoxOfTile(const Tiles& tiles, int64_t tile, DimSpan whole) {
  View view = View::RowMajor(whole);
  Dims sizes = tiles.TileSizes(whole);
  for (int64_t d = std::ssize(whole) - 1; d >= 0; tile /= tiles.counts[d--]) {
    const int64_t start = std::min(tile % tiles.counts[d] * sizes[d], whole[d]);
    view.offset += start * view.strides[d];
    sizes[d] = std::min(sizes[d], whole[d] - start);
  }
  return {view, sizes};
}

// The column is by partition. One that holds no tile gets the first.
Column CutIntoTiles(const Tiles& tiles, const Column& wholes) {
  if (tiles.tile_count() == 1) return wholes;
  Dims tile_of(wholes.size(), 0);
  for (size_t i = 0; i < tiles.partitions.size(); ++i)
    tile_of[tiles.partitions[i]] = i / tiles.copy_count();
  std::map<std::pair<const std::byte*, int64_t>, Literal> made;
  Column parts;
  for (size_t p = 0; p < wholes.size(); ++p) {
    const auto [part, is_new] = made.try_emplace({wholes[p].bytes().data(), tile_of[p]});
    if (is_new) {
      const Dims& whole = wholes[p].shape().dimensions();
      const Dims padded = tiles.TileSizes(whole);
      const auto [view, sizes] = BoxOfTile(tiles, tile_of[p], whole);
      part->second = Literal::Zeros(Shape::Array(wholes[p].element_type(), padded));
      CopyBox(sizes, wholes[p], view, part->second, View::RowMajor(padded));
    }
    parts.push_back(part->second);
  }
  return parts;
}

// Each device gets the whole that its own copy is part of, so a copy that is wrong stays wrong.
Column JoinTiles(const Tiles& tiles, const Column& parts, const Shape& shape) {
  if (tiles.partitions.empty() || !shape.is_array()) return parts;
  Column wholes(parts.size());
  for (int64_t copy = 0; copy < tiles.copy_count(); ++copy) {
    const auto part = [&](int64_t tile, int64_t of) -> const Literal& {
      return parts[tiles.HoldersOf(tile)[of]];
    };
    bool is_like_first = copy > 0;
    for (int64_t tile = 0; tile < tiles.tile_count(); ++tile) {
      is_like_first &= part(tile, copy).bytes().data() == part(tile, 0).bytes().data();
    }
    Literal whole = is_like_first ? wholes[tiles.partitions[0]] : Literal::Uninitialized(shape);
    for (int64_t tile = 0; !is_like_first && tile < tiles.tile_count(); ++tile) {
      const auto [view, sizes] = BoxOfTile(tiles, tile, shape.dimensions());
      CopyBox(sizes, part(tile, copy), View::RowMajor(part(tile, copy).shape().dimensions()), whole,
              view);
    }
    if (copy == 0) std::ranges::fill(wholes, whole);
    for (int64_t tile = 0; tile < tiles.tile_count(); ++tile)
      wholes[tiles.HoldersOf(tile)[copy]] = whole;
  }
  return wholes;
}

// The array that each member gets in the place of one operand.
Column Exchanged(const Exchange& exchange, const Op& op, absl::Span<const Operands> members,
                 DimSpan group, size_t operand) {
  using enum Opcode;
  const Column column = ColumnOf(members, operand);
  const int64_t n = std::ssize(members);
  const auto for_each_member = [&](const auto& make) {
    Column results;
    for (int64_t j = 0; j < n; ++j) results.push_back(make(j));
    return results;
  };
  const auto dimension = [&] { return op.attributes<ShardedCollectiveAttributes>().dimension; };
  switch (op.instruction.opcode()) {
    case kAllReduce:
    case kAllReduceStart:
      return Column(n, Combined(op.functions[0], column));
    case kAllGather:
    case kAllGatherStart:
      return Column(n, EndToEnd(column, dimension()));
    case kReduceScatter: {
      const Literal sum = Combined(op.functions[0], column);
      return for_each_member([&](int64_t j) { return BlockOf(sum, dimension(), j, n); });
    }
    case kAllToAll: {
      const Dims& split = op.attributes<AllToAllAttributes>().dimensions;
      return for_each_member([&](int64_t j) {
        if (split.empty()) return members[operand][j];
        return EndToEnd(
            for_each_member([&](int64_t i) { return BlockOf(column[i], split[0], j, n); }),
            split[0]);
      });
    }
    case kRaggedAllToAll:
      return RaggedAllToAll(op, members);
    case kCollectiveBroadcast: {
      const bool is_chosen = op.attributes<CollectiveBroadcastAttributes>().has_dynamic_root;
      const int64_t root = is_chosen ? ReadIndex(members[0].back(), operand) : 0;
      return Column(n, column[std::clamp<int64_t>(root, 0, n - 1)]);
    }
    case kCustomCall:
      if (IsCustomCall(op.instruction, CustomCall::kToParts))
        return CutIntoTiles(exchange.tiles[operand], column);
      return JoinTiles(exchange.tiles[operand], column,
                       op.shape.is_tuple() ? op.shape.element(operand) : op.shape);
    default:  // A permute. Its group is in the order of its ring or chain.
      return for_each_member([&](int64_t j) {
        return exchange.source_of[group[j]] < 0 ? Literal::Zeros(column[j].shape())
                                                : column[(j + n - 1) % n];
      });
  }
}

// How many of its operands are data that it gives a result for.
int64_t ArrayCount(const HloInstruction& instruction) {
  if (instruction.opcode() == Opcode::kRaggedAllToAll) return 1;
  const auto* broadcast = instruction.attributes().get_if<CollectiveBroadcastAttributes>();
  return instruction.operand_count() - (broadcast != nullptr && broadcast->has_dynamic_root);
}

bool RaggedPartsFit(const HloInstruction& exchange, int64_t n) {
  const Shape& input = exchange.operand(0)->shape();
  const Shape& output = exchange.operand(1)->shape();
  const Shape& offsets = exchange.operand(2)->shape();
  return input.rank() > 0 && output.rank() > 0 && Compatible(output, exchange.shape()) &&
         Compatible(input.WithDimension(0, 0), output.WithDimension(0, 0)) &&
         IsInteger(offsets.element_type()) && offsets.element_count() % n == 0 &&
         Compatible(offsets, exchange.operand(3)->shape()) &&
         Compatible(offsets, exchange.operand(4)->shape());
}

// The verifier cannot know how many devices a group of ids comes to.
bool FitsGroupOf(const HloInstruction& instruction, int64_t n) {
  const Opcode opcode = instruction.opcode();
  if (opcode == Opcode::kRaggedAllToAll) return RaggedPartsFit(instruction, n);
  const Shape& delivered = DeliveredShape(instruction.shape(), opcode);
  const auto* sharded = instruction.attributes().get_if<ShardedCollectiveAttributes>();
  const auto* all_to_all = instruction.attributes().get_if<AllToAllAttributes>();
  for (int64_t i = 0; i < ArrayCount(instruction); ++i) {
    const Shape& operand = instruction.operand(i)->shape();
    if (sharded != nullptr) {
      int64_t part = operand.dimension(sharded->dimension);
      int64_t whole =
          (delivered.is_tuple() ? delivered.element(i) : delivered).dimension(sharded->dimension);
      if (opcode == Opcode::kReduceScatter) std::swap(part, whole);
      if (Product({part, n}) != whole) return false;
    } else if (all_to_all != nullptr) {
      const Dims& split = all_to_all->dimensions;
      if (split.empty() ? instruction.operand_count() != n
                        : split[0] >= operand.rank() || operand.dimension(split[0]) % n != 0) {
        return false;
      }
    }
  }
  if (ArrayCount(instruction) == instruction.operand_count()) return true;
  const Shape& roots = instruction.operands().back()->shape();
  return IsInteger(roots.element_type()) && roots.element_count() >= ArrayCount(instruction);
}

absl::StatusOr<Exchange> BoundaryExchange(const HloInstruction& call, const ModuleHeader& header) {
  Exchange exchange;
  HLOSCOPE_ASSIGN_OR_RETURN(exchange.tiles, TilesAtBoundary(call));
  for (const Tiles& tiles : exchange.tiles) {
    for (const int64_t id : tiles.partitions) {
      if (id >= 0 && id < header.num_partitions) continue;
      return Invalid(
          "needs other devices: it names partition %d, and the module has num_partitions=%d", id,
          header.num_partitions);
    }
  }
  for (int64_t replica = 0; replica < header.replica_count; ++replica) {
    Dims& group = exchange.groups.emplace_back(IotaDims(header.num_partitions));
    for (int64_t& device : group) device += replica * header.num_partitions;
  }
  return exchange;
}

}  // namespace

absl::StatusOr<Exchange> Exchange::Of(const HloInstruction& instruction) {
  const HloModule& module = *instruction.parent()->parent();
  const Dims none(DeviceCount(module), -1);
  Exchange exchange;
  if (Communicates(instruction)) {
    HLOSCOPE_ASSIGN_OR_RETURN(DeviceGroups groups, GroupsOf(instruction));
    exchange = {.groups = std::move(groups.groups), .source_of = none, .target_of = none};
    for (const auto [source, target] : groups.pairs) {
      exchange.source_of[target] = source;
      exchange.target_of[source] = target;
    }
  } else {
    HLOSCOPE_ASSIGN_OR_RETURN(exchange, BoundaryExchange(instruction, module.header()));
  }
  exchange.group_of = none;
  for (size_t i = 0; i < exchange.groups.size(); ++i) {
    const Dims& group = exchange.groups[i];
    for (const int64_t device : group) exchange.group_of[device] = i;
    if (FitsGroupOf(instruction, std::ssize(group))) continue;
    return Invalid("has shapes that do not fit a group of %s", Count(group.size(), "device"));
  }
  const Attributes& attributes = instruction.attributes();
  const bool needs_all = attributes.get_if<AllReduceAttributes>() ||
                         attributes.get_if<AllToAllAttributes>() ||
                         attributes.get_if<ShardedCollectiveAttributes>();
  const auto left_out = std::ranges::find(exchange.group_of, -1);
  if (needs_all && left_out != exchange.group_of.end()) {
    return Invalid("has no group for device %d", left_out - exchange.group_of.begin());
  }
  return exchange;
}

std::vector<Literal> Exchange::Run(const Op& op, absl::Span<const Operands> members,
                                   DimSpan group) const {
  std::vector<std::vector<Literal>> arrays(members.size());
  for (int64_t i = 0; i < ArrayCount(op.instruction); ++i) {
    Column column = Exchanged(*this, op, members, group, i);
    for (size_t j = 0; j < members.size(); ++j) arrays[j].push_back(std::move(column[j]));
  }
  std::vector<Literal> results;
  for (size_t j = 0; j < members.size(); ++j)
    results.push_back(Delivered(op, members[j], std::move(arrays[j])));
  return results;
}

Literal Exchange::RunAlone(const Op& op) const {
  std::vector<Literal> zeros;
  for (int64_t i = 0; i < ArrayCount(op.instruction); ++i)
    zeros.push_back(Literal::Zeros(op.operands[i].shape()));
  return Delivered(op, op.operands, std::move(zeros));
}

}  // namespace hloscope::eval
