#include "core/analysis/memory/holdings.h"

#include <algorithm>
#include <functional>
#include <tuple>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_cat.h>

#include "core/analysis/map/parameter_names.h"

namespace hloscope {
namespace {

// Deeper blocks would split what a person thinks of as one part of the model.
constexpr size_t kBlockDepth = 4;

// "forward/layer/attention", as far down as the author has named the blocks.
std::string BlockNameOf(Op op, const ModuleMap& map) {
  std::vector<InstanceId> path = map.PathTo(map.InstanceOf(op));
  path.resize(std::min(path.size(), kBlockDepth));
  while (path.size() > 1 && !map[map[path.back()].block].is_named) path.pop_back();
  return path.empty() ? "" : map.PathName(map[path.back()].block);
}

std::string ArgumentOf(const HloInstruction& parameter) {
  const std::vector<absl::string_view> name = ParameterName(parameter);
  return name.empty() ? "" : std::string(name.front());
}

std::string NameOf(const ValuePart& value) {
  return value.instruction->Ref() + (value.index.empty() ? "" : Braced(value.index));
}

std::string ShapeOf(const LiveBuffer& buffer) {
  const Shape& shape = buffer.value.shape();
  if (shape.is_tuple()) return "tuple";
  return buffer.padding > 0 ? shape.ToString() : shape.ToStringWithoutLayout();
}

}  // namespace

std::vector<Holding> GroupBuffers(absl::Span<const LiveBuffer> live, HoldingKey key,
                                  const ModuleMap& map, SourceLines& lines) {
  std::vector<Holding> holdings;
  absl::flat_hash_map<std::tuple<MemoryRole, std::string, size_t>, size_t> numbers;
  for (const LiveBuffer& buffer : live) {
    const Op op = buffer.value.instruction;
    const bool is_parameter = buffer.role == MemoryRole::kParameter;
    const Op author = lines.AuthorOf(buffer.value, buffer.call);
    const std::string line = is_parameter ? "" : lines.Of(author);
    const std::string group = is_parameter                ? ArgumentOf(*op)
                              : key == HoldingKey::kBlock ? BlockNameOf(author, map)
                                                          : line;
    const bool is_by_shape = key == HoldingKey::kValue && (!is_parameter || group.empty());
    const size_t shape = is_by_shape ? buffer.value.shape().hash() : 0;
    const auto [at, is_new] = numbers.try_emplace({buffer.role, group, shape}, holdings.size());
    if (is_new) {
      const char* unknown = key == HoldingKey::kLine ? "(no line)" : "(no block)";
      holdings.push_back({.name = is_by_shape      ? NameOf(buffer.value)
                                  : !group.empty() ? group
                                  : is_parameter   ? "parameters"
                                                   : unknown,
                          .line = line,
                          .first = buffer.first});
    }
    Holding& holding = holdings[at->second];
    holding.buffers.push_back(buffer);
    holding.bytes += buffer.bytes;
    holding.padding += buffer.padding;
    holding.first = std::min(holding.first, buffer.first);
    holding.last = std::max(holding.last, buffer.last);
  }
  for (Holding& holding : holdings) {
    const bool are_alike = std::ranges::all_of(holding.buffers, [&](const LiveBuffer& each) {
      return each.value.shape().hash() == holding.largest().value.shape().hash();
    });
    holding.shape = absl::StrCat(are_alike ? "" : "≤ ", ShapeOf(holding.largest()));
  }
  std::ranges::stable_sort(holdings, std::greater(), &Holding::bytes);
  return holdings;
}

std::string DescribeStep(Op op, const ModuleMap& map) {
  const std::string block = BlockNameOf(op, map);
  return absl::StrCat(op->Ref(), block.empty() ? "" : ", in ", block);
}

}  // namespace hloscope
