// A reduction by one associative op folds the second half of some rows onto the first until one is
// left. That vectorises whichever dimensions are reduced, and rounds far less than a running sum.
// It goes a tile at a time, and the tiles follow from the shape alone.

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <utility>

#include <absl/algorithm/container.h>

#include "core/base/parallel.h"
#include "core/eval/kernels/kernels.h"
#include "core/eval/kernels/strided.h"
#include "core/eval/lanes/scratch.h"

namespace hloscope::eval {
namespace {

// Elements that lie in an array, or that a program makes of its inputs.
struct Terms {
  const void* const* inputs;
  const LaneProgram* program;
};

void Combine(const LaneProgram& combine, const std::byte* x, const std::byte* y, void* result,
             int64_t count) {
  combine.Run(std::array<const void*, 2>{x, y}.data(), &result, count);
}

// From `blocks` blocks of `rows` rows of `columns` elements, makes one row of each group of rows.
class FoldingPass {
 public:
  FoldingPass(const LaneProgram& combine, ElementType type, int64_t blocks, int64_t rows,
              int64_t columns)
      : combine_(combine),
        type_(type),
        width_(ByteWidth(type)),
        blocks_(blocks),
        rows_(rows),
        columns_(columns),
        tile_columns_(std::min(columns, kMostTileColumns)),
        tile_rows_(std::min(rows, std::max(kLeastTileRows, kTileElements / tile_columns_))),
        tile_blocks_(columns > tile_columns_
                         ? 1
                         : std::clamp<int64_t>(kTileElements / (rows * columns), 1, blocks)) {}

  int64_t groups() const { return PartsOf(rows_, tile_rows_); }

  // Also folds `initial`, if there is one, into each result.
  Literal Run(Terms terms, const Literal* initial, const Cancellation& cancellation) const {
    Literal result = Literal::Uninitialized(Shape::Array(type_, {blocks_, groups(), columns_}));
    std::byte* const totals = result.mutable_bytes().data();
    const int64_t strips = PartsOf(columns_, tile_columns_);
    const int64_t size = tile_blocks_ * tile_rows_ * tile_columns_;
    const double cost = combine_.cost() + (terms.program ? terms.program->cost() : 0);
    const auto fold_tiles = [&](int64_t begin, int64_t end) {
      const Scratch scratch(2 * size * width_);
      std::byte* const room = scratch.data();
      for (int64_t index = begin; index < end && !cancellation.cancelled(); ++index) {
        const int64_t block = index / strips / groups() * tile_blocks_;
        const int64_t group = index / strips % groups();
        const int64_t column = index % strips * tile_columns_;
        const Tile tile = {.first = (block * rows_ + group * tile_rows_) * columns_ + column,
                           .blocks = std::min(tile_blocks_, blocks_ - block),
                           .rows = std::min(tile_rows_, rows_ - group * tile_rows_),
                           .columns = std::min(tile_columns_, columns_ - column)};
        std::byte* const to = totals + ((block * groups() + group) * columns_ + column) * width_;
        FoldTile(tile, Read(terms, tile, room), room + size * width_, to);
        if (initial == nullptr) continue;
        Fill(*initial, room, tile.blocks * tile.columns);
        Combine(combine_, room, to, to, tile.blocks * tile.columns);
      }
    };
    ParallelForBlocks(PartsOf(blocks_, tile_blocks_) * groups() * strips, 1,
                      cost * static_cast<double>(size), fold_tiles);
    return result;
  }

 private:
  static constexpr int64_t kTileElements = 4096;
  static constexpr int64_t kMostTileColumns = 1024;
  static constexpr int64_t kLeastTileRows = 16;

  struct Tile {
    int64_t first;
    int64_t blocks;  // More than one only if they are whole.
    int64_t rows;
    int64_t columns;
  };

  // Its elements, one after another: where they lie so already, or else in `room`.
  const std::byte* Read(Terms terms, const Tile& tile, std::byte* room) const {
    const auto* array = static_cast<const std::byte*>(terms.inputs[0]);
    const bool is_one_run = tile.columns == columns_;
    if (is_one_run && terms.program == nullptr) return array + tile.first * width_;
    const int64_t run = is_one_run ? tile.blocks * tile.rows * tile.columns : tile.columns;
    for (int64_t i = 0; i < (is_one_run ? 1 : tile.rows); ++i) {
      void* to = room + i * run * width_;
      const int64_t first = tile.first + i * columns_;
      if (terms.program != nullptr) {
        terms.program->Run(terms.inputs, &to, run, first);
      } else {
        std::memcpy(to, array + first * width_, run * width_);
      }
    }
    return room;
  }

  void FoldTile(const Tile& tile, const std::byte* from, std::byte* room, std::byte* to) const {
    constexpr int64_t kShortBlock = 128;
    const int64_t block = tile.rows * tile.columns;
    if (block < kShortBlock) {  // Side by side, all are folded at once.
      const int64_t row = tile.blocks * tile.columns;
      BoxCopier({tile.blocks, tile.rows, tile.columns}, {block, tile.columns, 1},
                {tile.columns, row, 1}, width_)
          .Copy(from, 0, room, 0);
      return FoldRows(combine_, type_, room, tile.rows, row, room, to);
    }
    for (int64_t i = 0; i < tile.blocks; ++i) {
      FoldRows(combine_, type_, from + i * block * width_, tile.rows, tile.columns, room,
               to + i * tile.columns * width_);
    }
  }

  const LaneProgram& combine_;
  ElementType type_;
  int64_t width_;
  int64_t blocks_;
  int64_t rows_;
  int64_t columns_;
  int64_t tile_columns_;
  int64_t tile_rows_;
  int64_t tile_blocks_;
};

// Reduces each run of neighbouring dimensions in turn, from the last.
Literal ReduceTerms(const Op& op, ElementType type, DimSpan sizes, Terms terms) {
  const LaneProgram combine = *LaneProgram::ForBinary(*op.functions[0].associative_op(), type);
  const Literal initial = Convert(op.operands.back(), type);
  const auto is_reduced = [&](size_t d) {
    return sizes[d] == 1 || absl::c_linear_search(op.instruction.dimensions(), d);
  };
  Literal folded;
  const void* address = nullptr;
  size_t rank = sizes.size();
  int64_t columns = 1;
  int64_t rows = 1;
  while (true) {
    while (rows == 1 && rank > 0 && (sizes[rank - 1] == 1 || !is_reduced(rank - 1))) {
      columns *= sizes[--rank];
    }
    while (rank > 0 && is_reduced(rank - 1)) rows *= sizes[--rank];
    const int64_t blocks = Product(sizes.first(rank));
    const FoldingPass pass(combine, type, blocks, rows, columns);
    rows = pass.groups();
    const bool is_last = blocks * rows * columns == op.shape.element_count();
    folded = pass.Run(terms, is_last ? &initial : nullptr, op.cancellation);
    if (is_last) return Reshaped(std::move(folded), op.dimensions());
    address = folded.bytes().data();
    terms = {&address, nullptr};
  }
}

}  // namespace

void FoldRows(const LaneProgram& combine, ElementType type, const std::byte* from, int64_t rows,
              int64_t columns, std::byte* halves, std::byte* to) {
  const int64_t row_bytes = columns * ByteWidth(type);
  for (; rows > 1; rows /= 2, from = halves) {
    Combine(combine, from, from + rows / 2 * row_bytes, halves, rows / 2 * columns);
    if (rows % 2 == 1) Combine(combine, halves, from + (rows - 1) * row_bytes, halves, columns);
  }
  std::memcpy(to, from, row_bytes);
}

std::optional<ElementType> PairwiseType(const ScalarFunction& reducer, const Shape& operand) {
  if (!reducer.associative_op() || operand.element_count() == 0) return std::nullopt;
  const ElementType type = reducer.input_type(0);
  return IsFloat(type) ? ComputeType(type) : type;
}

Literal ReducePairwise(const Op& op, const LaneProgram* chain) {
  const Shape& reduced = chain ? op.instruction.operand(0)->shape() : op.operands[0].shape();
  const ElementType type = *PairwiseType(op.functions[0], reduced);
  std::optional<LaneProgram> conversion;
  if (chain == nullptr && reduced.element_type() != type) {
    chain = &conversion.emplace(LaneProgram::ForConversion(reduced.element_type(), type));
  }
  return ReduceTerms(op, type, reduced.dimensions(), {AddressesOf(op.operands).data(), chain});
}

}  // namespace hloscope::eval
